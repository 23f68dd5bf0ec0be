// Package deploytest checks the files in deploy/: each with its own validator,
// and their settings on real nodes in network namespaces. The tests need Linux,
// root, the build tag external and the programs that .ci/run installs.
package deploytest
