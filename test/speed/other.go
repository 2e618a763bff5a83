//go:build !linux

package main

import "log"

func main() { log.Fatal("speed reads /proc, so it needs Linux") }
