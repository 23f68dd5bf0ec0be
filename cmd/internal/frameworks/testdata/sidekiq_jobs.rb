# Sidekiq reads REDIS_URL by itself. The only settings are the retry delays.
require "sidekiq"

class Job
  include Sidekiq::Worker

  def finish(kind, round, attempt = 1)
    File.write(ENV.fetch("FINISHED"), "#{kind} #{round} #{attempt} #{Process.pid}\n", mode: "a")
  end
end

class Immediate < Job
  def perform(round) = finish("immediate", round)
end

class Scheduled < Job
  def perform(round, due)
    finish(Time.now.to_f >= due ? "scheduled" : "early", round)
  end
end

class Retried < Job
  ATTEMPTS = Hash.new(0)
  sidekiq_retry_in { 1 }

  def perform(round)
    attempt = ATTEMPTS[round] += 1
    raise "the first attempt fails" if attempt == 1
    finish("retried", round, attempt)
  end
end

# Stays in the retry set, for the statistics to find.
class Failing < Job
  sidekiq_retry_in { 3600 }

  def perform = raise("every attempt fails")
end
