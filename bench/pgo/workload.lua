-- Serialising, parsing, objects, closures and arithmetic, for some rounds and from some seed.
local function encode(value)
  if type(value) ~= "table" then
    return type(value) == "string" and string.format("%q", value) or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = string.format("[%s]=%s", encode(key), encode(item))
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function document(depth, seed)
  if depth == 0 then
    return seed % 3 == 0 and "word" .. seed or seed * 7 % 1001
  end
  return { document(depth - 1, seed + 1), document(depth - 1, seed * 2), id = seed }
end

local function commonest(text)
  local counts, words = {}, {}
  for word in text:gsub("%p+", " "):gmatch("%w+") do
    if not counts[word] then
      words[#words + 1] = word
    end
    counts[word] = (counts[word] or 0) + 1
  end
  table.sort(words, function(a, b) return counts[a] > counts[b] end)
  return #words
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector:plus(other) return Vector.new(self.x + other.x, self.y + other.y) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function orbit(steps)
  local at, speed = Vector.new(1, 0), Vector.new(0, 0.01)
  for _ = 1, steps do
    local pull = -0.0001 / at:length() ^ 3
    speed = speed:plus(Vector.new(at.x * pull, at.y * pull))
    at = at:plus(speed)
  end
  return math.floor(at:length())
end

local function partitions(n, largest)
  if n < 2 or largest == 1 then
    return n < 0 and 0 or 1
  end
  return partitions(n - largest, largest) + partitions(n, largest - 1)
end

local function primes(limit)
  local crossed, count = {}, 0
  for n = 2, limit do
    if not crossed[n] then
      count = count + 1
      for multiple = n * n, limit, n do
        crossed[multiple] = true
      end
    end
  end
  return count
end

local total = 0
local rounds, seed = tonumber(arg[1]), tonumber(arg[2])
for round = 1, rounds do
  local text = encode(document(11 - seed % 2, round + 1000 * seed))
  total = total + commonest(text) + #load("return " .. text)()
  total = total + orbit(10000 - 500 * seed) + partitions(42 - seed, 42) + primes(40000 - seed)
end
print(total)
