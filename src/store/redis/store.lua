-- Every write to Redis. ARGV[1] names the operation; docs/storage.md lists the keys.
--
-- A thread's jobs wait in a list. A thread with jobs has exactly one entry in a stream, so the consumer group
-- hands out threads rather than jobs, and that keeps each thread in order. The entry's idle time is the lease.

local GROUP = 'workers'
-- Tokens tell workers apart. Sharing one consumer name leaves no dead consumers to clear away.
local CONSUMER = 'worker'

local function key(...)
  return 'inquest:' .. table.concat({ ... }, ':')
end

local function lost()
  return redis.error_reply('LEASELOST another worker holds the thread')
end

local function signal(kind)
  redis.call('XADD', key('signals'), 'MAXLEN', '~', 100, '*', 'kind', kind)
end

local function first_sight(id, retention)
  return redis.call('SET', key('seen', id), 1, 'NX', 'PX', retention)
end

-- A list element is one digit of priority, then the body.
local function offer(thread)
  local head = redis.call('LINDEX', key('jobs', thread), 0)
  if not head then return end
  local stream = key('ready', head:sub(1, 1))
  if redis.call('EXISTS', stream) == 0 then
    redis.call('XGROUP', 'CREATE', stream, GROUP, 0, 'MKSTREAM')
  end
  redis.call('XADD', stream, '*', 'thread', thread)
  signal('work')
end

local function withdraw(thread, stream, entry)
  redis.call('XACK', stream, GROUP, entry)
  redis.call('XDEL', stream, entry)
  redis.call('DEL', key('lease', thread))
end

local function held(thread, token)
  local lease = redis.call('HMGET', key('lease', thread), 'token', 'stream', 'entry', 'stop')
  if lease[1] == token then
    return { stream = lease[2], entry = lease[3], stop = lease[4] and 1 or 0 }
  end
end

local function set_idle(lease, idle)
  redis.call('XCLAIM', lease.stream, GROUP, CONSUMER, 0, lease.entry, 'IDLE', idle, 'JUSTID')
end

local function next_entry(stream, lease_time)
  if redis.call('XLEN', stream) == 0 then return end
  local abandoned = redis.call('XPENDING', stream, GROUP, 'IDLE', lease_time, '-', '+', 1)[1]
  if abandoned then
    return redis.call('XCLAIM', stream, GROUP, CONSUMER, 0, abandoned[1])[1]
  end
  local fresh = redis.call('XREADGROUP', 'GROUP', GROUP, CONSUMER, 'COUNT', 1, 'STREAMS', stream, '>')
  return fresh and fresh[1] and fresh[1][2][1]
end

local function microseconds()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local operations = {}

function operations.layout(layout)
  redis.call('SET', key('layout'), layout, 'NX')
  return redis.call('GET', key('layout'))
end

function operations.load(collection, id)
  return redis.call('GET', key('record', collection, id))
end

function operations.save(collection, id, body, retention, thread, token)
  if thread and not held(thread, token) then return lost() end
  local index, now = key('recent', collection), microseconds()
  redis.call('SET', key('record', collection, id), body, 'PX', retention)
  redis.call('ZADD', index, now, id)
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - retention * 1000)
  redis.call('PEXPIRE', index, retention)
end

function operations.recent(collection, most, retention)
  local oldest = microseconds() - retention * 1000
  return redis.call('ZREVRANGEBYSCORE', key('recent', collection), '+inf', oldest, 'LIMIT', 0, most)
end

function operations.add(name, amount, lifetime)
  local counter = key('counter', name)
  redis.call('SET', counter, 0, 'NX', 'PX', lifetime)
  redis.call('INCRBY', counter, amount)
  -- As text, because Lua would round a large integer.
  return redis.call('GET', counter)
end

function operations.enqueue(thread, id, priority, body, retention)
  if not first_sight(id, retention) then return 0 end
  if redis.call('RPUSH', key('jobs', thread), priority .. body) == 1 then offer(thread) end
  return 1
end

function operations.stop(thread, id, retention)
  if not first_sight(id, retention) then return end
  if redis.call('EXISTS', key('jobs', thread)) == 0 then return 0 end
  redis.call('HSET', key('lease', thread), 'stop', 1)
  signal('stop')
  return 1
end

function operations.claim(token, lowest, lease_time)
  for priority = 0, tonumber(lowest) do
    local stream = key('ready', priority)
    local entry = next_entry(stream, lease_time)
    if entry then
      local thread = entry[2][2]
      local lease, head = key('lease', thread), redis.call('LINDEX', key('jobs', thread), 0)
      if head then
        redis.call('HSET', lease, 'token', token, 'stream', stream, 'entry', entry[1])
        return { thread, head:sub(2), redis.call('HINCRBY', lease, 'attempts', 1), redis.call('HEXISTS', lease, 'stop') }
      end
      -- The list was evicted or deleted by hand.
      withdraw(thread, stream, entry[1])
    end
  end
end

function operations.renew(thread, token, body)
  local lease = held(thread, token)
  if not lease then return lost() end
  if body then redis.call('LSET', key('jobs', thread), 0, lease.stream:sub(-1) .. body) end
  set_idle(lease, 0)
  return lease.stop
end

function operations.release(thread, token, attempts, lease_time)
  local lease = held(thread, token)
  if not lease then return lost() end
  redis.call('HSET', key('lease', thread), 'token', '', 'attempts', attempts)
  set_idle(lease, lease_time)
  signal('work')
end

function operations.finish(thread, token)
  local lease = held(thread, token)
  if not lease then return lost() end
  redis.call('LPOP', key('jobs', thread))
  withdraw(thread, lease.stream, lease.entry)
  offer(thread)
end

function operations.depth()
  return redis.call('XLEN', key('ready', 0)) + redis.call('XLEN', key('ready', 1))
end

return operations[ARGV[1]](unpack(ARGV, 2))
