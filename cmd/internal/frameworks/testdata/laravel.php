<?php
// What an application's bootstrap would do. The defaults are those of its config/queue.php.
require 'Illuminate/Queue/autoload.php';

use Illuminate\Container\Container;
use Illuminate\Queue\Capsule\Manager;
use Illuminate\Queue\QueueManager;
use Illuminate\Redis\RedisManager;

function queues(int $retryAfter = 90): QueueManager
{
    $app = new Container;
    $app['redis'] = new RedisManager($app, 'phpredis', ['default' => ['url' => getenv('REDIS_URL')]]);
    $capsule = new Manager($app);
    $capsule->addConnection(['driver' => 'redis', 'queue' => 'default', 'retry_after' => $retryAfter]);
    return $capsule->getQueueManager();
}
