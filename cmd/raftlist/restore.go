package main

type restoreCommand struct{}
