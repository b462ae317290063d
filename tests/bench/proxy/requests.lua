-- Query requests for wrk, each with a request id of its own.
-- Arguments: the body's file, and a text in it to replace by a serial number or "-". For a paced load, also
-- the arrivals (see load.py), the Unix time at which they begin, and a connection's mean gap in seconds.
local ffi = require("ffi")
ffi.cdef("int gettimeofday(long *time, void *zone); int usleep(unsigned micros);")

local HANDSHAKE_MICROS = 15000

local head, before, after, prefix
local count = 0
local threads = 0
local wait = function() end

-- Closed at once: wrk cannot use a socket with a high descriptor.
local function read_file(path, amount)
    local file = assert(io.open(path, "rb"))
    local bytes = file:read(amount)
    file:close()
    return bytes
end

local function now()
    local time = ffi.new("long[2]")
    ffi.C.gettimeofday(time, nil)
    return tonumber(time[0]) + tonumber(time[1]) / 1e6
end

function setup(thread)
    thread:set("number", threads)
    threads = threads + 1
end

-- Each thread has one connection, and a schedule that slow replies do not shift. wrk starts its clock once
-- `request` has returned.
local function pace_at_random(start, mean_gap)
    -- Threads spin during their handshakes and would starve the server, so they begin one after another.
    ffi.C.usleep(HANDSHAKE_MICROS)
    local due = start
    wait = function()
        -- wrk asks its first thread for one request that it only checks.
        if count > 0 or number > 0 then
            due = due - math.log(1 - math.random()) * mean_gap
            ffi.C.usleep(math.max(0, due - now()) * 1e6)
        end
    end
end

local function pace_in_bursts(start, mean_gap)
    delay = function()
        return math.floor((math.max(0, start - now()) + 2 * math.random() * mean_gap) * 1000)
    end
end

function init(arguments)
    local body = read_file(arguments[1], "*a")
    local first, last = body:find(arguments[2], 1, true)
    if arguments[2] == "-" then
        before = body
    else
        before, after = body:sub(1, first - 1), body:sub(last + 1)
    end
    head = wrk.format("POST", "%s", wrk.headers, body):match("^.-\r\n\r\n")

    local seed = read_file("/dev/urandom", 4)
    prefix = string.format("%02x%02x%02x%02x", seed:byte(1, 4))
    if arguments[3] then
        math.randomseed(tonumber(prefix, 16))
        local pace = arguments[3] == "RANDOM" and pace_at_random or pace_in_bursts
        pace(tonumber(arguments[4]), tonumber(arguments[5]))
    end
end

function request()
    wait()
    count = count + 1
    local id = string.format("%s-0000-4000-9000-%012x", prefix, count)
    local text = head:format("/queries/v1/query-request?requestId=" .. id) .. before
    return after and string.format("%s%010d%s", text, count, after) or text
end

function done(summary, latency)
    local errors = summary.errors
    local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(string.format("%d %d %d %d %d %d", summary.requests, failed, summary.duration,
        latency:percentile(50), latency:percentile(99), latency.max))
end
