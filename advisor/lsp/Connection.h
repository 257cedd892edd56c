// JSON-RPC with the editor. LLVM's transport frames the messages, but its own
// loop is not used: that hides a request's id, so nothing could be cancelled,
// and ends the session at the first message that it does not understand.
#pragma once

#include "advisor/lsp/EventLoop.h"
#include "advisor/lsp/Lines.h"

#include "llvm/Support/LSP/Transport.h"

namespace tma::editor {

/// A request, or without an id a notification.
struct Message {
  std::optional<llvm::json::Value> Id;
  std::string Method;
  llvm::json::Value Params = nullptr;
};

llvm::Error refusal(lsp::ErrorCode Code, const llvm::Twine &Reason);

/// Only the loop's thread may send.
class Connection : public lsp::JSONTransport {
public:
  Connection(std::FILE *In, llvm::raw_ostream &Out)
      : JSONTransport(In, Out), In(In) {}

  /// Has the loop call \p Receive for each message. The end of the input is
  /// received as `exit`.
  void listen(EventLoop &Loop, const std::function<void(Message)> &Receive);

private:
  void decode(llvm::StringRef Json, llvm::function_ref<void(Message)> Receive);

  lsp::JSONTransportInputOverFile In;
};

} // namespace tma::editor
