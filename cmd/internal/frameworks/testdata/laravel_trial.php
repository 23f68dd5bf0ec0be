<?php
// "worker" is what "artisan queue:work --tries=2 --backoff=1" runs. "producer" sends the rounds.
require 'laravel.php';
require 'Illuminate/Events/autoload.php';

use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Events\Dispatcher;
use Illuminate\Queue\Worker;
use Illuminate\Queue\WorkerOptions;

class FirstAttempt extends Exception {}

class Finish
{
    public function fire($job, $data)
    {
        if ($data['kind'] === 'retried' && $job->attempts() === 1) {
            throw new FirstAttempt;
        }
        $kind = time() < ($data['due'] ?? 0) ? 'early' : $data['kind'];
        file_put_contents(getenv('FINISHED'), "$kind {$data['round']} {$job->attempts()} " . getmypid() . "\n", FILE_APPEND);
        $job->delete();
    }
}

class ExitOnSurprise implements ExceptionHandler
{
    public function report(Throwable $e)
    {
        if (!$e instanceof FirstAttempt) {
            echo $e;
            exit(1);
        }
    }

    public function shouldReport(Throwable $e) { return true; }
    public function render($request, Throwable $e) {}
    public function renderForConsole($output, Throwable $e) {}
}

$queues = queues();
if ($argv[1] === 'worker') {
    $worker = new Worker($queues, new Dispatcher, new ExitOnSurprise, fn () => false);
    exit($worker->daemon('default', 'default', new WorkerOptions(backoff: 1, maxTries: 2)));
}

echo 'Laravel, phpredis ', phpversion('redis'), "\n";
$queue = $queues->connection();
$rounds = 0;
$sendRound = function () use ($queue, &$rounds) {
    $job = ['round' => $rounds++];
    $queue->push('Finish', ['kind' => 'immediate'] + $job);
    $queue->later(2, 'Finish', ['kind' => 'scheduled', 'due' => time() + 2] + $job);
    $queue->push('Finish', ['kind' => 'retried'] + $job);
    usleep(20_000);
};

while (count(file(getenv('FINISHED'))) < 20) {
    $sendRound();
}
echo "under way\n";
stream_set_blocking(STDIN, false);
while (fread(STDIN, 1) === '' && !feof(STDIN)) {
    $sendRound();
}
for ($i = 0; $i < 20; $i++) {
    $sendRound();
}

// The size counts ready, delayed and reserved jobs.
for ($deadline = time() + 60; $queue->size() > 0; usleep(100_000)) {
    if (time() > $deadline) {
        throw new Exception("{$queue->size()} jobs are left");
    }
}
echo "sent $rounds rounds\n";
