-- Lets each player build 50 things an hour. The count is kept in the player's data, so it follows them from
-- shard to shard, outlasts a restart, and rises only if the building really happens.

local LIMIT = 50
local SECONDS = 3600

return {
	before_place = function(event)
		if event.player == nil then
			return true -- the game server itself
		end
		local data = event.player.data
		local quota = data.quota
		-- Each map has its own clock, so a traveller's hour may start in this map's future.
		if quota == nil or event.time < quota.since or event.time >= quota.since + SECONDS then
			quota = { since = event.time, built = 0 }
			data.quota = quota
		end
		if quota.built >= LIMIT then
			return false
		end
		quota.built += 1
		return true
	end,
}
