-- Runs tma-advise beside clangd, in Neovim 0.7 or later. Copy it to ~/.config/nvim/plugin/.
local client

-- One server does for all projects: it finds the profile of each file by itself.
local function attach(event)
  local running = client and vim.lsp.get_client_by_id(client)
  if not running or (running.rpc.is_closing and running.rpc.is_closing()) then
    local start = vim.fn.has("nvim-0.11") == 1 and vim.lsp.start or vim.lsp.start_client
    client = start({ name = "tma-advise", cmd = { "tma-advise", "lsp" } })
  end
  if client then
    vim.lsp.buf_attach_client(event.buf, client)
  end
  if vim.lsp.inlay_hint then
    vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
  end
end

vim.api.nvim_create_autocmd("FileType", { pattern = { "c", "cpp" }, callback = attach })
