package main

type memberCommand struct{}
