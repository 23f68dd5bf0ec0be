<?php
// "fill N" leaves N delayed jobs of 800 bytes that are all due. "work" runs jobs until none is
// ready, and prints the number of each. "size" prints how many the queue holds, in any state.
require 'laravel.php';

class PrintNumber
{
    public function fire($job, $data)
    {
        echo "{$data['number']}\n";
        $job->delete();
    }
}

$queue = queues(retryAfter: 3600)->connection();

switch ($argv[1]) {
case 'fill':
    foreach (array_chunk(range(0, $argv[2] - 1), 1000) as $numbers) {
        $queue->getConnection()->pipeline(function () use ($queue, $numbers) {
            foreach ($numbers as $number) {
                $queue->later(0, 'PrintNumber', ['number' => $number, 'text' => str_repeat('x', 550)]);
            }
        });
    }
    break;
case 'work':
    while ($job = $queue->pop()) {
        $job->fire();
    }
    break;
case 'size':
    echo $queue->size();
}
