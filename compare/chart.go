package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth = 760
	margin     = 16
	barsFrom   = 330
	longestBar = 360
	lineHeight = 24
)

// chart draws each row's ratio as a bar, under a heading for each peer. It has a background of its
// own, so that it can be read on a dark page.
func chart(rows []row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Ratio == 0 })
	most := 1.0
	for _, r := range rows {
		most = max(most, r.Ratio)
	}
	unit := longestBar / most

	var body strings.Builder
	y, peer := 0, ""
	for _, r := range rows {
		if r.PeerName != peer {
			y, peer = y+lineHeight+lineHeight/3, r.PeerName
			fmt.Fprintf(&body, `<text x="%d" y="%d" font-weight="bold">%s ÷ duovar</text>`+"\n", margin, y, html.EscapeString(peer))
		}
		y += lineHeight
		colour := "#2f6fde"
		if r.Ratio < 1 {
			colour = "#d1542b"
		}
		fmt.Fprintf(&body, `<text x="%d" y="%d">%s</text>`, margin, y, html.EscapeString(r.Figure))
		fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="16" rx="2" fill="%s"/>`, barsFrom, y-13, r.Ratio*unit, colour)
		fmt.Fprintf(&body, `<path d="M%.1f %dv%d" stroke="#1f2328"/>`, barsFrom+unit, y-17, lineHeight)
		fmt.Fprintf(&body, `<text x="%.1f" y="%d">%.1f×</text>`+"\n", barsFrom+max(r.Ratio, 1)*unit+6, y, r.Ratio)
	}
	y += lineHeight
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
<title>Each peer's median divided by duovar's</title>
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
%s<text x="%.1f" y="%d" fill="#59636e">1× is a tie; longer is better for duovar</text>
</svg>
`, chartWidth, y+margin, &body, barsFrom+min(unit, longestBar/2)-7, y)
}
