// Package js holds the JavaScript client, so that the server can hand it out.
package js

import _ "embed"

// Source is duovar.js.
//
//go:embed duovar.js
var Source []byte
