// Package demo holds the game of four in a row that the server shows at /.
package demo

import "embed"

// Files are the demo's pages. They import ./duovar.js, which must be served beside them.
//
//go:embed *.html *.css *.js *.svg
var Files embed.FS
