require_relative "sidekiq_jobs"
require_relative "../../../../deploy/sidekiq_fetch"
