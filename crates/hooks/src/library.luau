-- Builds the globals that a script sees. What is not named here is out of its reach.
local charge, note_out_of_memory, log = ...

local function length(value)
	return if type(value) == "table" then rawlen(value) elseif type(value) == "number" then 24
		elseif type(value) == "string" then #value else 0
end

-- Luau wraps what is not a 32-bit integer around, so such a range could be any size.
local function span(first, last)
	first, last = tonumber(first) or 1, tonumber(last) or 0
	return if math.abs(first) < 2 ^ 31 and math.abs(last) < 2 ^ 31 then last - first + 1 else math.huge
end

-- A library call is one step however long it runs, so the long ones pay before they start.
local function meter(library, names, steps)
	for _, name in names do
		local unmetered = library[name]
		library[name] = function(...)
			charge(steps(...))
			return unmetered(...)
		end
	end
end

local find = string.find
meter(string, { "find", "match", "gmatch", "gsub", "split" }, function(text, pattern)
	-- %b may scan the rest of the text from each position.
	local balances = type(pattern) == "string" and find(pattern, "%b", 1, true)
	return length(text) * (1 + length(pattern) + if balances then length(text) else 0) / 64
end)
meter(string, { "rep" }, function(_, count) return span(1, count) / 64 end)
meter(string, { "byte" }, function(text, _, last) return if last then length(text) / 64 else 0 end)
meter(string, { "pack", "packsize", "unpack", "format" }, function(format) return length(format) / 8 end)
meter(utf8, { "len", "offset", "codepoint" }, function(text) return length(text) / 64 end)
meter(table, { "find", "maxn" }, function(list) return length(list) / 16 end)
meter(table, { "sort" }, function(list) return length(list) * math.log(length(list) + 1, 2) / 4 end)
meter(table, { "move", "unpack" }, function(list, first, last) return span(first, last or length(list)) / 16 end)
meter(table, { "concat" }, function(list, _, first, last) return span(first, last or length(list)) / 2 end)
table.foreach, table.foreachi, table.getn, math.randomseed = nil, nil, nil, nil
table.freeze(getmetatable(""))

local function settle(ok, ...)
	if not ok then
		if ... == "not enough memory" then
			note_out_of_memory()
		end
		charge(200) -- unwinding is slow
	end
	return ok, ...
end

local globals = {
	assert = assert, error = error, select = select, type = type, typeof = typeof,
	ipairs = ipairs, next = next, pairs = pairs, unpack = table.unpack,
	tonumber = tonumber, tostring = tostring,
	getmetatable = getmetatable, setmetatable = setmetatable,
	rawequal = rawequal, rawget = rawget, rawlen = rawlen, rawset = rawset,
	bit32 = table.freeze(bit32), math = table.freeze(math), string = table.freeze(string),
	table = table.freeze(table), utf8 = table.freeze(utf8),
}

function globals.pcall(...)
	return settle(pcall(...))
end

function globals.print(...)
	local words = table.pack(...)
	for index = 1, words.n do
		words[index] = tostring(words[index])
	end
	log(table.concat(words, " "))
end

return table.freeze(setmetatable(globals, table.freeze({
	__newindex = function(_, name)
		error(`globals are read-only: declare {name} with 'local', and return hooks in a table`, 2)
	end,
})))
