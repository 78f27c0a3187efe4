-- Turns the crates that came with the map into a bank: at any of them, a player opens their own stash.
-- Crates that players build stay as they are.

local CRATE = 47 -- its id in the demo pack

return {
	before_open = function(event)
		if event.entity.asset == CRATE and event.entity.owner == nil then
			return { storage = { name = "stash", width = 6, height = 4 } }
		end
		return true
	end,
}
