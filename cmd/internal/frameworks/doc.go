// Package frameworks runs real Sidekiq and Celery on a cluster that loses its
// leader. Its tests need those programs, and so the build tag external.
package frameworks
