-- Opens files of the shop, types, and takes their quick fixes through Neovim's own commands.
local function await(what, condition)
  assert(vim.wait(300000, condition, 10), "waited in vain for " .. what)
end

local function finding(rule)
  for _, diagnostic in ipairs(vim.diagnostic.get(0)) do
    if diagnostic.code == rule then
      return diagnostic
    end
  end
end

local function show(label, diagnostic)
  local line = vim.fn.getline(diagnostic.lnum + 1)
  io.write(label, ": ", diagnostic.lnum + 1, ": ", line:sub(diagnostic.col + 1, diagnostic.end_col), "\n")
end

local function fix(rule)
  vim.api.nvim_win_set_cursor(0, { finding(rule).lnum + 1, 0 })
  vim.ui.select = function(choices, _, choose)
    for _, choice in ipairs(choices) do
      local action = choice.action or choice[2]
      if action.diagnostics[1].code == rule then
        return choose(choice)
      end
    end
  end
  vim.lsp.buf.code_action()
  await("the fix", function() return not finding(rule) end)
end

local function session()
  vim.cmd("edit grid.c")
  await("a finding", function() return finding("loop-interchange") end)
  show("opened", finding("loop-interchange"))

  vim.cmd("normal! 7G0i  /* ñ 😀 */")
  vim.cmd("normal! 2Goint größe;")
  await("it to move", function() return finding("loop-interchange").lnum == 7 end)
  show("typed", finding("loop-interchange"))

  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 7, character = 30 } }
  local _, hover = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 300000))
  io.write("hover: ", hover.result.contents.value:match("%*%*loop%-interchange[^\n]*"), "\n")
  fix("loop-interchange")
  io.write("fixed: ", vim.fn.getline(8), "\n")

  vim.cmd("edit sum.c")
  await("a finding", function() return finding("field-reorder") end)
  fix("field-reorder")
  vim.cmd("wall | edit item.h")
  io.write("header: ", vim.fn.getline(2), "\n")
end

local worked, failure = pcall(session)
io.write(worked and "" or failure .. "\n")
vim.cmd(worked and "qall!" or "cquit")
