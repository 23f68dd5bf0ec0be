// Package e2e tests the built program from outside: real processes, signals,
// sockets and clients.
package e2e
