// Package demo holds the game of four in a row that the server shows at /.
package demo

import (
	"embed"
	"io/fs"
)

//go:embed *.html *.css *.js *.svg
var files embed.FS

// Files are the demo's pages. They import ./duovar.js, which must be served beside them.
var Files fs.FS = files
