// Package frameworks runs real job frameworks on a cluster: Sidekiq, Celery, RQ, BullMQ, Bull, asynq and Laravel.
// Its tests need those programs, and so the build tag external.
package frameworks
