# Jobs that show when they start and end. With LEASE_SECONDS set, they are leased.
require "sidekiq"

if ENV["LEASE_SECONDS"]
  require_relative "../../../../deploy/sidekiq_fetch"
  Raftlist::SidekiqFetch.lease_seconds = Integer(ENV["LEASE_SECONDS"])
end

def record(event, name) = File.write(ENV.fetch("FINISHED"), "#{event} #{name}\n", mode: "a")

Sidekiq.configure_server { |config| config.on(:quiet) { record "quiet", Process.pid } }

# Runs until the file called gate exists.
class Gated
  include Sidekiq::Worker

  def perform(name, gate)
    record "started", name
    sleep 0.02 until File.exist?(gate)
    record "finished", name
  end
end

# The first run ends so that Sidekiq neither retries nor acknowledges it: with its thread, or without.
class Abandoned < Gated
  RUNS = Hash.new(0)

  def perform(name, gate)
    return super if (RUNS[name] += 1) > 1
    name == "thread-ends" ? Thread.exit : raise(Sidekiq::Shutdown)
  end
end
