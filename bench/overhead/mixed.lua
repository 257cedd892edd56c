-- Calls, tables, strings and sorting, repeated as often as the first argument says.
local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local total = 0
for round = 1, tonumber(arg[1]) do
  local words, seed = {}, round
  for i = 1, 10000 do
    seed = (seed * 1103515245 + 12345) % 2147483648
    words[i] = string.format("%x", seed)
  end
  table.sort(words)
  local _, doubled = table.concat(words, " "):gsub("(%w)%1", "%1")
  total = total + doubled + fibonacci(25) + #tree(13)
end
print(total)
