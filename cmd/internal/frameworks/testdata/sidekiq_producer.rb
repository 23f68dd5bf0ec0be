require_relative "sidekiq_jobs"
require "sidekiq/api"

$stdout.sync = true
puts "Sidekiq #{Sidekiq::VERSION}, redis-rb #{Redis::VERSION}"

def finished = File.readlines(ENV.fetch("FINISHED")).size

def expect(what, got, want)
  abort "#{what}: got #{got.inspect}, want #{want.inspect}" unless got == want
end

def wait_for(what, want)
  deadline = Time.now + 60
  sleep 0.1 until (got = yield) == want || Time.now > deadline
  expect what, got, want
end

rounds = 0
send_round = lambda do
  due = Time.now.to_f + 2
  Immediate.perform_async(rounds)
  Scheduled.perform_at(due, rounds, due)
  Retried.perform_async(rounds)
  rounds += 1
  sleep 0.01
end

# These three never finish: the statistics must still show them after the failover.
unserved = Immediate.set(queue: "unserved").perform_async(-1)
distant = Scheduled.perform_in(3600, -1, 0)
failing = Failing.perform_async
wait_for("processes", 1) { Sidekiq::ProcessSet.new.size }

send_round.call until finished >= 20
puts "under way"
send_round.call until IO.select([$stdin], nil, nil, 0)
20.times { send_round.call }
wait_for("finished jobs", 3 * rounds) { finished }

# The counters arrive with the worker's heartbeat, and count failed attempts as processed.
want = {processed: 4 * rounds + 1, failed: rounds + 1, enqueued: 1, scheduled_size: 1, retry_size: 1,
        dead_size: 0, processes_size: 1, workers_size: 0, queues: {"unserved" => 1, "default" => 0}}
wait_for("Stats", want) do
  stats = Sidekiq::Stats.new
  want.keys.to_h { |name| [name, stats.public_send(name)] }
end
expect "Stats::History", Sidekiq::Stats::History.new(2).processed.values.sum, want[:processed]
expect "Queue.all", Sidekiq::Queue.all.map(&:name), %w[default unserved]
expect "latency", Sidekiq::Queue.new("unserved").latency > 2, true
expect "ProcessSet", Sidekiq::ProcessSet.new.map { |process| process["queues"] }, [["default"]]

{
  unserved => Sidekiq::Queue.new("unserved"),
  distant => Sidekiq::ScheduledSet.new,
  failing => Sidekiq::RetrySet.new
}.each do |jid, jobs|
  expect jobs.class, jobs.map(&:jid), [jid]
  jobs.find_job(jid).delete
  expect "#{jobs.class} after a delete", jobs.size, 0
end

puts "sent #{rounds} rounds"
