-- One scope's buckets, pools and plan. It mirrors bucket.rs, pool.rs, plan.rs and scope.rs, and a
-- property test holds it to them. Numbers are doubles, so every one stays below 2^53.
--
-- KEYS: the scope's state (a hash of packed tables), its calls by the end of their leases, and
-- two generations of hashes of its prompts.
-- ARGV: the operation, its arguments as JSON, the lease in milliseconds, and a time for tests.

local STATE, LEASES, MARKS, OLDER_MARKS = unpack(KEYS)
local MAX_MARKS, IDLE_MARKS_MS = 32768, 86400000
local PARTS_PER_UNIT, MAX_SPENT, THOUSANDTHS = 60000, 2 ^ 52, 1000
local IDLE_SCOPE_MS, MAX_REAPED = 35 * 86400000, 256
local min, max, floor = math.min, math.max, math.floor

local now = tonumber(ARGV[4])
if not now then
  local time = redis.call('TIME')
  now = time[1] * 1000 + floor(time[2] / 1000)
end
local lease_end = string.format('%.0f', now + ARGV[3])

local function div_floor(a, b) return (a - math.fmod(a, b)) / b end
local function div_ceil(a, b) return div_floor(a + b - 1, b) end

local function index_of(list, wanted)
  for index = 1, #list do
    if list[index] == wanted then return index end
  end
end

-- Whatever is loaded is saved at the end.
local loaded = {}
local function load(field, fresh)
  if not loaded[field] then
    local packed = redis.call('HGET', STATE, field)
    loaded[field] = packed and cmsgpack.unpack(packed) or fresh
  end
  return loaded[field]
end

-- Buckets. A hold is the same index of `calls`, `taken` and `least`.

local function bucket_of(claim, keeps_size)
  local bucket = load(claim.field, { size = claim.size, spent = 0, updated = now, calls = {}, taken = {}, least = {} })
  if now > bucket.updated then
    bucket.spent = max(0, bucket.spent - (now - bucket.updated) * bucket.size)
    bucket.updated = now
    for index = 1, #bucket.least do bucket.least[index] = min(bucket.least[index], bucket.spent) end
  end
  if not keeps_size then bucket.size = claim.size end
  return bucket
end

local function bucket_wait(bucket, claim)
  if claim.demand == 'nothing' then return 0 end
  local needed = claim.units * PARTS_PER_UNIT
  if claim.demand == 'overdraw' then needed = 1 end
  if claim.demand == 'hold' then needed = min(needed, bucket.size * PARTS_PER_UNIT) end
  return div_ceil(max(0, bucket.spent + needed - bucket.size * PARTS_PER_UNIT), bucket.size)
end

local function bucket_take(bucket, call, units, is_hold)
  bucket.spent = min(bucket.spent + units * PARTS_PER_UNIT, MAX_SPENT)
  if is_hold then
    table.insert(bucket.calls, call)
    table.insert(bucket.taken, units * PARTS_PER_UNIT)
    table.insert(bucket.least, bucket.spent)
  end
end

local function bucket_settle(bucket, call, used_units)
  local at = index_of(bucket.calls, call)
  if not at then return end
  table.remove(bucket.calls, at)
  local taken, least = table.remove(bucket.taken, at), table.remove(bucket.least, at)
  local used = used_units * PARTS_PER_UNIT
  local returned = min(max(0, taken - used), least)
  for index, other in ipairs(bucket.least) do
    bucket.least[index] = index < at and min(other, least - returned) or other - returned
  end
  bucket.spent = min(bucket.spent - returned + max(0, used - taken), MAX_SPENT)
end

-- Pools. Their amounts may pass 2^53, so each is a pair: its high and its low 32 bits.

local function plus(a, b, sign) return { a[1] + sign * b[1], a[2] + sign * b[2] } end
local function exceeds(a, b) return (a[1] - b[1]) * 2 ^ 32 + (a[2] - b[2]) > 0 end

local function pool_of(claim)
  local pool = load(claim.field, { period = 0, spent = { 0, 0 }, held = { 0, 0 } })
  if claim.period > pool.period then
    pool.period, pool.spent, pool.held = claim.period, { 0, 0 }, { 0, 0 }
  end
  if claim.period == pool.period and exceeds(claim.spent, pool.spent) then pool.spent = claim.spent end
  return pool
end

local function pool_claims(admission)
  local claims = { admission.pool }
  for _, claim in ipairs(admission.budgets or {}) do table.insert(claims, claim) end
  return claims
end

local function pools_hold(admission, sign)
  for _, claim in ipairs(pool_claims(admission)) do
    local pool = pool_of(claim)
    if claim.period == pool.period then pool.held = plus(pool.held, claim.hold, sign) end
  end
end

-- The plan. Its pace is kept apart from its places, since it is asked for far more often.

local function pace_spend(thousandths)
  local pace = load('pace', { rate = 0, spent = 0, updated = 0 })
  local spent = max(0, pace.spent - max(0, now - pace.updated) * pace.rate)
  pace.spent, pace.updated = min(max(0, spent + thousandths), MAX_SPENT), max(pace.updated, now)
  return pace
end

local function overdrawn(pace) return max(0, pace.spent - pace.rate * THOUSANDTHS) end
local function places() return load('places', { count = 0, running = {}, queue = {} }) end

local function promote(plan)
  while #plan.running < plan.count and #plan.queue > 0 do
    table.insert(plan.running, table.remove(plan.queue, 1))
  end
end

local function join(admission, list)
  local plan = places()
  pace_spend(0).rate, plan.count = admission.plan.rate, admission.plan.places
  table.insert(plan[list], admission.call)
  promote(plan)
  return index_of(plan.queue, admission.call) ~= nil
end

-- Calls.

local function begin_lease(admission)
  pools_hold(admission, 1)
  redis.call('HSET', STATE, admission.call, cmsgpack.pack(admission))
  redis.call('ZADD', LEASES, lease_end, admission.call)
end

local function release(settlement)
  local call = settlement.call
  local packed = redis.call('HGET', STATE, call)
  redis.call('ZREM', LEASES, call)
  if not packed then return end
  redis.call('HDEL', STATE, call)
  local admission = cmsgpack.unpack(packed)
  if admission.tokens then bucket_settle(bucket_of(admission.tokens, true), call, settlement.tokens) end
  pools_hold(admission, -1)
  if admission.plan then
    pace_spend(settlement.owed)
    local plan = places()
    for _, list in ipairs({ plan.running, plan.queue }) do
      local at = index_of(list, call)
      if at then table.remove(list, at) end
    end
    promote(plan)
    bucket_settle(bucket_of(admission.requests, true), call, settlement.is_withdrawn and 0 or admission.requests.units)
  end
end

-- Returns the refusal's kind, its meter or its pool, and its wait.
local function refusal_of(admission)
  local held
  for _, claim in ipairs(pool_claims(admission)) do
    local pool = pool_of(claim)
    if not exceeds(claim.funded, pool.spent) then return 'empty', claim.field, 0 end
    if not exceeds(claim.funded, plus(pool.spent, pool.held, 1)) then held = held or claim.field end
  end
  local slowest, longest = 'requests', 0
  for _, meter in ipairs({ 'requests', 'tokens' }) do
    local claim = admission[meter]
    if claim then
      local wait = bucket_wait(bucket_of(claim), claim)
      if claim.never_fits then return 'never', meter, wait end
      if wait > longest then slowest, longest = meter, wait end
    end
  end
  if held then return 'held', held, longest end
  if longest > 0 then return 'wait', slowest, longest end
  local claim = admission.plan
  if claim and #places().running + #places().queue >= claim.places + claim.queue then return 'full', slowest, 0 end
  return 'admitted', slowest, 0
end

local operations = {}

function operations.admit(admission)
  for _, claim in ipairs(pool_claims(admission)) do
    -- A claim's books may be a moment old, which will not do for a pool that was lost.
    local pool = pool_of(claim)
    pool.is_known = pool.is_known or admission.has_fresh_books
    if not pool.is_known then return { 'unknown pool', 'requests', 0, 0, {} } end
  end
  local verdict, slowest, wait = refusal_of(admission)
  local is_admitted, spent = verdict == 'admitted', {}
  local is_queued = is_admitted and admission.plan and join(admission, 'queue')
  for _, meter in ipairs({ 'requests', 'tokens' }) do
    local claim = admission[meter]
    if claim then
      local bucket = bucket_of(claim)
      local is_hold = claim.demand == 'hold' or (is_queued and meter == 'requests')
      if is_admitted then bucket_take(bucket, admission.call, claim.units, is_hold) end
      table.insert(spent, bucket.spent)
    end
  end
  if is_admitted and admission.needs_settlement then begin_lease(admission) end
  return { verdict, slowest, wait, is_queued and 1 or 0, spent }
end

function operations.settle(settlement)
  -- The books count even if the call's lease has run out.
  for _, claim in ipairs(settlement.pools) do pool_of(claim) end
  release(settlement)
  return 0
end

-- Returns the indexes, from 0, of the calls that the store has lost.
function operations.renew(calls)
  local lost = {}
  for index, call in ipairs(calls) do
    if redis.call('HEXISTS', STATE, call) == 1 then
      redis.call('ZADD', LEASES, lease_end, call)
    else
      table.insert(lost, index - 1)
    end
  end
  return lost
end

-- Puts running calls back, whatever the limits say.
function operations.restore(admissions)
  for _, admission in ipairs(admissions) do
    if redis.call('HEXISTS', STATE, admission.call) == 0 then
      local tokens = admission.tokens
      if tokens and tokens.demand == 'hold' then bucket_take(bucket_of(tokens), admission.call, tokens.units, true) end
      if admission.plan then join(admission, admission.is_queued and 'queue' or 'running') end
      begin_lease(admission)
    end
  end
  return 0
end

-- 0 once the call has its place. A call that the store has lost waits to be restored.
function operations.queue_position(call)
  return index_of(places().running, call) and 0 or index_of(places().queue, call) or 1
end

function operations.pace(grant)
  local pace = pace_spend(grant.tokens * THOUSANDTHS)
  pace.rate = grant.rate
  return div_ceil(overdrawn(pace), pace.rate)
end

function operations.read_plan()
  return { #places().running, #places().queue, div_ceil(overdrawn(pace_spend(0)), THOUSANDTHS) }
end

function operations.read_pool(field)
  local pool = pool_of({ field = field, period = 0, spent = { 0, 0 } })
  return { pool.period, pool.spent, pool.held }
end

local function figure_of(hash)
  return tonumber(redis.call('HGET', MARKS, hash) or redis.call('HGET', OLDER_MARKS, hash))
end

function operations.recall(hashes)
  local figures = {}
  for index, hash in ipairs(hashes) do figures[index] = figure_of(hash) or false end
  return figures
end

function operations.remember(marks)
  if redis.call('HLEN', MARKS) >= MAX_MARKS then
    redis.call('UNLINK', OLDER_MARKS)
    redis.call('RENAME', MARKS, OLDER_MARKS)
  end
  for _, mark in ipairs(marks) do
    redis.call('HSET', MARKS, mark[1], max(mark[2], figure_of(mark[1]) or 0))
  end
  redis.call('PEXPIRE', MARKS, IDLE_MARKS_MS)
  return 0
end

local function reap()
  for _, call in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '-inf', string.format('%.0f', now), 'LIMIT', 0, MAX_REAPED)) do
    release({ call = call, tokens = 0, owed = 0 })
  end
end

-- A node that is late, and alive, gets to renew or settle first.
if ARGV[1] ~= 'renew' and ARGV[1] ~= 'settle' then reap() end
local result = operations[ARGV[1]](cjson.decode(ARGV[2]))
for field, value in pairs(loaded) do redis.call('HSET', STATE, field, cmsgpack.pack(value)) end
redis.call('PEXPIRE', STATE, IDLE_SCOPE_MS)
return result
