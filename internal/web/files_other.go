//go:build !unix

package web

import "math"

func fileLimit() int { return math.MaxInt32 }
