-- Query requests for wrk, each with a request id of its own.
-- Arguments: the body's file, a text in it to replace by a serial number or "-", the mean pause in ms,
-- the number of connections, and the ms that their handshakes may take.
local head, before, after, prefix
local count = 0

function init(arguments)
    local body = assert(io.open(arguments[1], "rb")):read("*a")
    local first, last = body:find(arguments[2], 1, true)
    if arguments[2] == "-" then
        before = body
    else
        before, after = body:sub(1, first - 1), body:sub(last + 1)
    end
    head = wrk.format("POST", "%s", wrk.headers, body):match("^.-\r\n\r\n")

    local seed = assert(io.open("/dev/urandom", "rb")):read(4)
    prefix = string.format("%02x%02x%02x%02x", seed:byte(1, 4))
    local pause = tonumber(arguments[3])
    if pause > 0 then
        -- No request goes out until every connection has had time for its handshake.
        local unstarted, handshakes_ms = tonumber(arguments[4]), tonumber(arguments[5])
        delay = function()
            unstarted = unstarted - 1
            return math.random(1, 2 * pause - 1) + (unstarted >= 0 and handshakes_ms or 0)
        end
    end
end

function request()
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
