# frozen_string_literal: true

# Makes Sidekiq 6.4, 7 and 8 lease their jobs from raftlist, so that a killed worker's jobs run again.
# Copy this file into your application, and switch it on where you configure Sidekiq:
#
#   require_relative "sidekiq_fetch"
#
# docs/frameworks.md has the details.

require "sidekiq"
require "sidekiq/fetch"

module Raftlist
  # The basic fetch still chooses the order of the queues.
  class SidekiqFetch < Sidekiq::BasicFetch
    class << self
      # How long a killed worker's jobs stay away. A job itself may take any time.
      attr_accessor :lease_seconds

      def lease_ms
        (lease_seconds * 1000).ceil
      end
    end
    self.lease_seconds = 30

    # Clients differ in whether they add their own timeout to this, so it includes an election.
    READ_TIMEOUT = TIMEOUT + 3

    def retrieve_work
      Renewer.hold(nil) # This thread may have left its last job unacknowledged.
      keys = queues_cmd.grep(String) # Sidekiq 6 appends BRPOP's timeout.
      if keys.empty?
        sleep TIMEOUT
        return
      end
      key, receipt, job = take(keys).first
      Lease.new(key, receipt, job).tap { |lease| Renewer.hold(lease) } if key
    end

    def bulk_requeue(leases, _options = nil)
      return if leases.empty?

      Lease.requeue(leases)
      Sidekiq.logger.info("Pushed #{leases.size} jobs back to raftlist")
    rescue => error
      Sidekiq.logger.warn("#{leases.size} jobs will return only when their leases end: #{error.message}")
    end

    private

    def take(keys)
      command = ["Q.TAKE", keys.size, *keys, "RIGHT", "LEASE", SidekiqFetch.lease_ms, "BLOCK", TIMEOUT * 1000]
      Sidekiq.redis do |redis|
        if redis.respond_to?(:blocking_call)
          redis.blocking_call(READ_TIMEOUT, *command)
        else
          redis._client.call_with_timeout(command, READ_TIMEOUT)
        end
      end
    end

    # What Sidekiq calls a unit of work.
    Lease = Struct.new(:queue, :receipt, :job)

    class Lease
      ACK_ATTEMPTS = 5

      # Q.NACK would count a delivery, and enough restarts would make a long job a dead letter.
      # The push comes before the acknowledgement, so that a refused push leaves the job leased.
      REQUEUE = <<~LUA
        if redis.call('Q.EXTEND', KEYS[1], ARGV[1], ARGV[3]) == 1 then
          redis.call('RPUSH', KEYS[1], ARGV[2])
          redis.call('Q.ACK', KEYS[1], ARGV[1])
        end
      LUA

      # Sends the command that the block gives for each lease, and returns the replies.
      def self.pipeline(leases)
        Sidekiq.redis do |redis|
          redis.pipelined { |pipeline| leases.each { |lease| pipeline.call(*yield(lease)) } }
        end
      end

      def self.requeue(leases)
        leases.each { |lease| Renewer.release(lease) }
        pipeline(leases) { |lease| ["EVAL", REQUEUE, 1, lease.queue, lease.receipt, lease.job, SidekiqFetch.lease_ms] }
      end

      def queue_name
        queue.delete_prefix("queue:")
      end

      def requeue
        Lease.requeue([self])
      end

      # It is safe to resend, and giving up would run the job again.
      def acknowledge
        Renewer.release(self)
        attempts = 0
        begin
          Sidekiq.redis { |redis| redis.call("Q.ACK", queue, receipt) }
        rescue
          raise if (attempts += 1) == ACK_ATTEMPTS
          sleep 1
          retry
        end
      end
    end

    # Extends the leases of this process's running jobs, also while it is quiet or shutting down.
    module Renewer
      RENEWALS_PER_LEASE = 6

      @leases = {} # by the thread that runs the job
      @lock = Mutex.new

      class << self
        def hold(lease)
          @lock.synchronize { @leases[Thread.current] = lease }
        end

        # Returns nil if the lease was not held.
        def release(lease)
          @lock.synchronize { @leases.reject! { |_, held| held.equal?(lease) } }
        end

        def start
          Thread.new do
            Thread.current.name = "raftlist-renewer"
            loop do
              sleep SidekiqFetch.lease_seconds.fdiv(RENEWALS_PER_LEASE)
              renew
            end
          end
        end

        private

        def renew
          # A thread that can neither finish its job nor schedule a retry just ends.
          leases = @lock.synchronize { @leases.keep_if { |thread, _| thread.alive? }.values.compact }
          return if leases.empty?

          replies = Lease.pipeline(leases) { |lease| ["Q.EXTEND", lease.queue, lease.receipt, SidekiqFetch.lease_ms] }
          leases.zip(replies) do |lease, extended|
            next unless extended == 0 && release(lease)

            Sidekiq.logger.warn("A running job of #{lease.queue} has lost its lease, and may run twice")
          end
        rescue => error
          Sidekiq.logger.warn("Could not extend the leases of running jobs: #{error.message}")
        end
      end
    end
  end
end

Sidekiq.configure_server do |config|
  config.on(:startup) { Raftlist::SidekiqFetch::Renewer.start }

  if Sidekiq::VERSION.to_i >= 7
    config[:fetch_class] = Raftlist::SidekiqFetch
  else
    # Sidekiq 6 wants an instance, and only now are the queues and the connection final.
    config.on(:startup) do
      if Sidekiq.redis { |redis| redis.respond_to?(:namespace) }
        raise "raftlist's fetch cannot be used with redis-namespace, which does not prefix the keys of Q.TAKE"
      end

      options = config.respond_to?(:[]) ? config : config.options
      options[:fetch] = Raftlist::SidekiqFetch.new(options)
    end
  end
end
