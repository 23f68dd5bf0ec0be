# Sidekiq's worker requires this file. Run by itself, it is the producer.
require "sidekiq"

# Two lines of log for each job would hide the server's share.
Sidekiq.logger.level = Logger::WARN

class EmptyJob
  include Sidekiq::Worker

  LOCK = Mutex.new
  @finished = 0

  def self.count
    LOCK.synchronize { (@reports ||= IO.new(3, "w")).syswrite(".") if ((@finished += 1) % 100).zero? }
  end

  def perform = self.class.count
end

unless Sidekiq.server?
  THREADS = 10
  Sidekiq.configure_client { |config| config.redis = { size: THREADS } }
  $stdin.each_line do |line|
    Array.new(THREADS) { Thread.new { (line.to_i / THREADS).times { EmptyJob.perform_async } } }.each(&:join)
  end
end
