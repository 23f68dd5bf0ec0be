// Package frameworks runs real Sidekiq, Celery and Laravel on a cluster.
// Its tests need those programs, and so the build tag external.
package frameworks
