-- Keeps explosives out of lockers, whether they are dragged, swapped in or taken straight from the ground.
-- Those that are in a locker already can be rearranged and taken out.

local LOCKER = 48 -- its id in the demo pack

return {
	before_move = function(event)
		local goes_in = event.target.kind == "container" and event.source.kind ~= "container"
		if goes_in and event.entity.asset == LOCKER and event.item.category == "explosive" then
			return false
		end
		return true
	end,
}
