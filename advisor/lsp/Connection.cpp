#include "advisor/lsp/Connection.h"

using namespace llvm;

namespace tma::editor {

Error refusal(lsp::ErrorCode Code, const Twine &Reason) {
  return make_error<lsp::LSPError>(Reason.str(), Code);
}

void Connection::listen(EventLoop &Loop,
                        const std::function<void(Message)> &Receive) {
  std::thread([this, &Loop, Receive] {
    while (!In.isEndOfInput() && !In.hasError())
      if (std::string Json; succeeded(In.readMessage(Json)))
        Loop.post(
            [this, Receive, Json = std::move(Json)] { decode(Json, Receive); });
    Loop.post([Receive] { Receive({.Method = "exit"}); });
  }).detach();
}

void Connection::decode(StringRef Json, function_ref<void(Message)> Receive) {
  // Neovim passes on whatever bytes a buffer holds.
  Expected<json::Value> Parsed =
      json::parse(json::isUTF8(Json) ? Json.str() : json::fixUTF8(Json));
  if (!Parsed)
    return reply(nullptr, refusal(lsp::ErrorCode::ParseError,
                                  toString(Parsed.takeError())));
  json::Object Fields;
  if (json::Object *Given = Parsed->getAsObject())
    Fields = std::move(*Given);
  Message M{.Method = Fields.getString("method").value_or("").str(),
            .Params = std::move(Fields["params"])};
  if (const json::Value *Id = Fields.get("id"))
    M.Id = *Id;
  if (!M.Method.empty())
    return Receive(std::move(M));
  // The answers to our own requests say nothing that we need.
  if (!M.Id || (!Fields.get("result") && !Fields.get("error")))
    reply(M.Id.value_or(nullptr), refusal(lsp::ErrorCode::InvalidRequest,
                                          "the message names no method"));
}

} // namespace tma::editor
