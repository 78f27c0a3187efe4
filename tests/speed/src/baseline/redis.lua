-- Baseline R. KEYS: a region's items, a player's items, the player. ARGV: "take" or "drop", the item, x, z.
local item, x, z = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
if ARGV[1] == "take" then
  local lying = redis.call("HGET", KEYS[1], item)
  if not lying then return 0 end
  local at_x, at_z, kind = string.match(lying, "(%S+) (%S+) (.*)")
  if (at_x - x) ^ 2 + (at_z - z) ^ 2 > 400 or redis.call("HLEN", KEYS[2]) >= 15 then return 0 end
  redis.call("HDEL", KEYS[1], item)
  redis.call("HSET", KEYS[2], item, kind)
else
  local kind = redis.call("HGET", KEYS[2], item)
  if not kind then return 0 end
  redis.call("HDEL", KEYS[2], item)
  redis.call("HSET", KEYS[1], item, ARGV[3] .. " " .. ARGV[4] .. " " .. kind)
end
redis.call("HSET", KEYS[3], "x", ARGV[3], "z", ARGV[4])
return 1
