package main

type recoverCommand struct{}
