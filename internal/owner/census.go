package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/census"
)

// startCensus counts what the store holds, and from then on follows its changes.
func (o *Owner) startCensus() {
	o.census = census.New(o.Settings)
	for _, game := range o.store.Games() {
		for _, prefix := range census.Prefixes {
			for v := range o.store.Scan(game, prefix, "") {
				o.census.Observe(cloudvar.Var{}, v)
			}
		}
	}
	o.rules.EachPlaying(o.census.Resumed)
	others := o.store.Observe
	o.store.Observe = func(old, changed cloudvar.Var) {
		others(old, changed)
		o.census.Observe(old, changed)
	}
}

func (o *Owner) takeCensus(since *wire.Count) census.Report {
	o.rules.Publish()
	report := o.census.Report(since)
	report.Variables, report.Bytes, report.Sessions = o.store.Len(), o.store.Size(), map[string]int{}
	for _, g := range o.gateways {
		report.Sessions[g.id] = len(g.sessions)
	}
	return report
}
