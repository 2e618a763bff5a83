package identity

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/duovar/duovar/clients/wire"
)

// accountField is the part of a profile that only the server writes.
const accountField = "account"

// Profile returns what opponents see of a player who gave a profile, or none. A guest has no account.
func Profile(given wire.Raw, account *Account) (wire.Raw, *wire.Error) {
	fields := map[string]wire.Raw{}
	if given.Kind() == '{' {
		if err := wire.Unmarshal(given, &fields); err != nil {
			return nil, wire.Errorf(wire.CodeBadJSON, "profile must be JSON")
		}
	} else if account != nil && given != nil && given.Kind() != 'n' {
		return nil, wire.Errorf(wire.CodeBadRequest, "the profile of a player with an account must be an object")
	}
	for name := range fields {
		// Some JSON readers ignore case, and some stop at a NUL.
		if name, _, _ = strings.Cut(name, "\x00"); strings.EqualFold(name, accountField) {
			return nil, wire.Errorf(wire.CodeForbidden, "only the server writes a profile's %q: use another field", accountField)
		}
	}
	if account == nil {
		return given, nil
	}
	if account.Name != "" {
		fields["name"] = wire.Marshal(account.Name)
	}
	fields[accountField] = wire.Marshal(struct {
		ID   string `json:"id"`
		Name string `json:"name,omitzero"`
	}{account.Player, account.Name})
	profile, err := json.Marshal(fields, json.Deterministic(true))
	if err != nil {
		return nil, wire.Errorf(wire.CodeBadJSON, "profile must not repeat a field")
	}
	return profile, nil
}
