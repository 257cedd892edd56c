// Messages only change the state. After each batch of them, the server starts
// what work is due, publishes what has changed, and answers the requests that
// were waiting for an analysis.
#include "advisor/lsp/Server.h"

#include "advisor/lsp/Connection.h"
#include "advisor/lsp/Presenter.h"
#include "advisor/lsp/Workspace.h"
#include "advisor/project/Files.h"
#include "advisor/report/Terminal.h"
#include "advisor/store/Store.h"

#include "llvm/ADT/SetVector.h"

#include <list>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma::editor {
namespace {

/// Files are polled: that works on any file system, with any editor, and for a
/// store that does not exist yet.
constexpr auto PollInterval = 500ms;
/// Deadlines pass while an analysis runs.
constexpr auto BusyInterval = 50ms;

constexpr std::array<StringLiteral, 3> EncodingNames = {"utf-8", "utf-16",
                                                        "utf-32"};

/// The member at a path such as "a.b.c"; null if there is none.
json::Value memberAt(const json::Value &Top, StringRef Path) {
  const json::Value *Here = &Top;
  for (const StringRef Name : split(Path, '.'))
    Here =
        Here && Here->getAsObject() ? Here->getAsObject()->get(Name) : nullptr;
  return Here ? *Here : nullptr;
}

/// LLVM's own type for them knows none of these.
Abilities abilitiesIn(const json::Value &Params) {
  const json::Value Said = memberAt(Params, "capabilities");
  const auto ListAt = [&](StringRef Path) {
    const json::Value List = memberAt(Said, Path);
    return List.getAsArray() ? *List.getAsArray() : json::Array();
  };
  Abilities Editor{
      .Markdown =
          is_contained(ListAt("textDocument.hover.contentFormat"), "markdown"),
      .VersionedEdits =
          memberAt(Said, "workspace.workspaceEdit.documentChanges") == true,
      .RefreshesHints =
          memberAt(Said, "workspace.inlayHint.refreshSupport") == true};
  // Its first choice, as for clangd: Neovim warns if two servers differ.
  const json::Array Offered = ListAt("general.positionEncodings");
  for (const json::Value &Name : reverse(Offered))
    for (const auto &[Index, Known] : enumerate(EncodingNames))
      if (Name == Known)
        Editor.Units = Encoding(Index);
  return Editor;
}

class Server {
public:
  Server(const Settings &Given, raw_ostream &Out)
      : Given(Given), Client(stdin, Out) {}

  [[noreturn]] void run() {
    Client.listen(Loop, [this](const Message &M) { receive(M); });
    while (true) {
      Loop.run(any_of(Workspaces, [](auto &W) { return W.second.isBusy(); })
                   ? BusyInterval
                   : PollInterval);
      if (Phase == Serving)
        advance();
    }
  }

private:
  /// Nothing while the answer is not yet known.
  using Answer = std::optional<json::Value>;

  struct Waiting {
    json::Value Id;
    lsp::URIForFile Uri;
    std::function<Answer(Workspace &, const Document &)> Attempt;
  };

  /// The files of one directory, which have the same profile.
  struct Neighbourhood {
    std::string AnyFile;
    Workspace *Served = nullptr;
  };

  void receive(const Message &M) {
    if (M.Method == "exit")
      _exit(Phase == ShutDown ? 0 : 1);
    Error Failure = dispatch(M);
    if (Failure && M.Id)
      Client.reply(*M.Id, std::move(Failure));
    else if (Failure)
      tell(lsp::MessageType::Log, toString(std::move(Failure)));
  }

  Error dispatch(const Message &M) {
    using enum lsp::ErrorCode;
    if (Phase == Starting && M.Method == "initialize" && M.Id)
      return initialize(M);
    if (Phase != Serving && !M.Id)
      return Error::success();
    if (Phase == Starting)
      return refusal(ServerNotInitialized, "initialize must come first");
    if (Phase == ShutDown || M.Method == "initialize")
      return refusal(InvalidRequest, "it is too late for " + M.Method);
    if (!M.Id)
      return notice(M);
    if (M.Method == "shutdown")
      return shutDown(M);
    if (M.Method == "textDocument/hover")
      return ask(M, &Server::hover);
    if (M.Method == "textDocument/codeAction")
      return ask(M, &Server::quickFixes);
    if (M.Method == "textDocument/inlayHint")
      return ask(M, &Server::hints);
    return refusal(MethodNotFound, "there is no method " + M.Method);
  }

  Error initialize(const Message &M) {
    Editor = abilitiesIn(M.Params);
    Phase = Serving;
    // With whole texts, no mistake in a position can make ours differ.
    const json::Object Sync{{"openClose", true},
                            {"change", int(lsp::TextDocumentSyncKind::Full)}};
    json::Object Offers{
        {"positionEncoding", EncodingNames[int(Editor.Units)]},
        {"textDocumentSync", json::Object(Sync)},
        {"hoverProvider", true},
        {"codeActionProvider",
         json::Object{
             {"codeActionKinds", json::Array{lsp::CodeAction::kQuickFix}}}},
        {"inlayHintProvider", true}};
    Client.reply(*M.Id, json::Object{{"capabilities", std::move(Offers)},
                                     {"serverInfo",
                                      json::Object{{"name", "tma-advise"}}}});
    return Error::success();
  }

  Error shutDown(const Message &M) {
    giveUp(lsp::ErrorCode::RequestCancelled, [](auto &) { return true; });
    Homes.clear();
    Workspaces.clear();
    Phase = ShutDown;
    Client.reply(*M.Id, json::Value(nullptr));
    return Error::success();
  }

  template <typename Params, typename Handler>
  static Error with(const Message &M, Handler Handle) {
    Expected<Params> Parsed =
        lsp::MessageHandler::parse<Params>(M.Params, M.Method, "message");
    if (Parsed)
      Handle(*Parsed);
    return Parsed.takeError();
  }

  Error notice(const Message &M) {
    if (M.Method == "$/cancelRequest")
      giveUp(lsp::ErrorCode::RequestCancelled,
             [&](auto &W) { return W.Id == memberAt(M.Params, "id"); });
    if (M.Method == "textDocument/didOpen")
      return with<lsp::DidOpenTextDocumentParams>(M, [&](auto &P) {
        const lsp::TextDocumentItem &Item = P.textDocument;
        Files.refresh();
        update(Item.uri, Item.text, Item.version);
        Published.erase(Item.uri);
        const std::string &Path = Files.find(Item.uri)->Path;
        locate(Homes[parentOf(Path)] = {Path});
      });
    if (M.Method == "textDocument/didChange")
      return with<lsp::DidChangeTextDocumentParams>(
          M, [&](auto &P) { change(P); });
    if (M.Method == "textDocument/didClose")
      return with<lsp::DidCloseTextDocumentParams>(M, [&](auto &P) {
        outdate(P.textDocument.uri);
        Files.refresh();
        Files.close(P.textDocument.uri);
      });
    return Error::success();
  }

  void change(const lsp::DidChangeTextDocumentParams &P) {
    const Document *Open = Files.find(P.textDocument.uri);
    if (!Open)
      return;
    std::string Text = Open->Text;
    for (const auto &Change : P.contentChanges) {
      const Lines Positions(Text, Editor.Units);
      const auto [Begin, End] =
          Change.range ? Span{Positions.offsetOf(Change.range->start),
                              Positions.offsetOf(Change.range->end)}
                       : Span{0, Text.size()};
      Text.replace(Begin, std::max(Begin, End) - Begin, Change.text);
    }
    update(P.textDocument.uri, std::move(Text), P.textDocument.version);
  }

  void update(const lsp::URIForFile &Uri, std::string Text, int64_t Version) {
    outdate(Uri);
    Files.update(Uri, std::move(Text), Version);
  }

  void outdate(const lsp::URIForFile &Uri) {
    giveUp(lsp::ErrorCode::ContentModified,
           [&](auto &W) { return W.Uri == Uri; });
  }

  void giveUp(lsp::ErrorCode Code, function_ref<bool(const Waiting &)> Which) {
    Requests.remove_if([&](const Waiting &W) {
      if (Which(W))
        Client.reply(W.Id, refusal(Code, "the request is no longer current"));
      return Which(W);
    });
  }

  template <typename Params>
  Error ask(const Message &M,
            Answer (Server::*Handler)(const Params &, Workspace &,
                                      const Document &)) {
    return with<Params>(M, [&](const Params &P) {
      Waiting W{*M.Id, P.textDocument.uri, std::bind_front(Handler, this, P)};
      if (!answer(W))
        Requests.push_back(std::move(W));
    });
  }

  bool answer(const Waiting &W) {
    const Document *Open = Files.find(W.Uri);
    Workspace *Home = Open ? homeOf(*Open) : nullptr;
    Answer Result = Home ? W.Attempt(*Home, *Open) : Answer(nullptr);
    if (Result)
      Client.reply(W.Id, std::move(*Result));
    return Result.has_value();
  }

  Answer hover(const lsp::TextDocumentPositionParams &P, Workspace &Home,
               const Document &In) {
    const std::optional<Report> R = Home.reportOn(In.Path);
    return R ? Answer(Show.hover(*R, In, P.position)) : std::nullopt;
  }

  Answer quickFixes(const lsp::CodeActionParams &P, Workspace &Home,
                    const Document &In) {
    const auto &Only = P.context.only;
    if (!Only.empty() && !is_contained(Only, lsp::CodeAction::kQuickFix))
      return json::Array();
    const std::optional<Report> R = Home.reportOn(In.Path);
    if (R && none_of(R->Findings, std::bind_front(Presenter::touches, P.range)))
      return json::Array();
    if (!R || !Home.confirmFixes(In.Path))
      return std::nullopt;
    return Show.quickFixes(*Home.reportOn(In.Path), P.range);
  }

  Answer hints(const lsp::InlayHintsParams &P, Workspace &Home,
               const Document &In) {
    if (Home.isLoading())
      return std::nullopt;
    return Home.recording() ? Show.hints(*Home.recording(), In, P.range)
                            : json::Array();
  }

  /// Looks for new profiles, and for files that have changed on disk.
  void poll() {
    LastPoll = Workspace::Clock::now();
    Files.refresh();
    for (auto &[Folder, Home] : Homes)
      locate(Home);
  }

  void locate(Neighbourhood &Home) {
    Home.Served = nullptr;
    Expected<std::string> Path = profileFor(Home.AnyFile, Given.ProfilePath);
    if (!Path)
      return tell(lsp::MessageType::Log, toString(Path.takeError()));
    Home.Served = &Workspaces
                       .try_emplace(parentOf(*Path), Given, Loop, Files,
                                    std::bind_front(&Server::tell, this))
                       .first->second;
    Home.Served->follow(*Path);
  }

  /// Null also for a second buffer of a file, if it has another text.
  Workspace *homeOf(const Document &D) {
    if (D.Text != Files.textOf(D.Path))
      return nullptr;
    if (Workspace *Own = Homes[parentOf(D.Path)].Served)
      return Own;
    // A library's header may be hot in a program that lives elsewhere.
    for (Workspace *Other : active())
      if (Other->recording() && Other->recording()->Hot.contains(D.Path))
        return Other;
    return nullptr;
  }

  /// Those whose profile is still there.
  SmallSetVector<Workspace *, 4> active() const {
    SmallSetVector<Workspace *, 4> All;
    for (const auto &[Folder, Home] : Homes)
      if (Home.Served)
        All.insert(Home.Served);
    return All;
  }

  void advance() {
    if (Workspace::Clock::now() - LastPoll >= PollInterval)
      poll();
    publish();
    Requests.remove_if([&](const Waiting &W) { return answer(W); });
    std::vector<std::shared_ptr<const Recording>> Recordings;
    for (Workspace *Each : active()) {
      std::set<std::string> Open;
      for (const Document &D : Files.documents())
        if (homeOf(D) == Each)
          Open.insert(D.Path);
      Each->schedule(Open);
      if (Each->recording())
        Recordings.push_back(Each->recording());
    }
    if (std::exchange(Hinted, Recordings) != Recordings &&
        Editor.RefreshesHints)
      Client.call("workspace/inlayHint/refresh", nullptr, ++LastCall);
  }

  void publish() {
    std::map<lsp::URIForFile, std::optional<Report>> Reports;
    for (const Document &D : Files.documents()) {
      Workspace *Home = homeOf(D);
      Reports[D.Uri] = Home ? Home->reportOn(D.Path) : Report();
    }
    for (Workspace *Each : active())
      for (const std::string &Path : Each->filesWithFindings())
        Reports.emplace(Files.uriOf(Path), Each->reportOn(Path));
    // These go first: the editor may know that two names are of one file.
    std::erase_if(Published, [&](const auto &Entry) {
      if (!Reports.contains(Entry.first))
        publish(Entry.first, Report());
      return !Reports.contains(Entry.first);
    });
    for (const auto &[Uri, R] : Reports)
      if (R)
        publish(Uri, *R);
  }

  void publish(const lsp::URIForFile &Uri, const Report &R) {
    json::Object Params{{"uri", Uri.uri().str()},
                        {"diagnostics", Show.diagnostics(R)}};
    if (const Document *Open = Files.find(Uri))
      Params["version"] = Open->Version;
    if (std::exchange(Published[Uri], Params) != Params)
      Client.notify("textDocument/publishDiagnostics", std::move(Params));
  }

  /// Each sentence once.
  void tell(lsp::MessageType Level, const std::string &Sentence) {
    if (Told.insert(Sentence).second)
      Client.notify(
          Level == lsp::MessageType::Log ? "window/logMessage"
                                         : "window/showMessage",
          lsp::ShowMessageParams(Level, "tma-advise: " + printable(Sentence)));
  }

  const Settings &Given;
  EventLoop Loop;
  Connection Client;
  enum { Starting, Serving, ShutDown } Phase = Starting;
  Abilities Editor;
  Texts Files;
  Presenter Show{Files, Editor};

  /// By the directory of the profile. They outlast their documents, since they
  /// may hold the only copy of a text that was profiled.
  std::map<std::string, Workspace> Workspaces;
  /// By each directory in which a document was opened.
  std::map<std::string, Neighbourhood> Homes;
  Workspace::Clock::time_point LastPoll;

  std::list<Waiting> Requests;
  /// What the editor has been sent.
  std::map<lsp::URIForFile, json::Object> Published;
  std::vector<std::shared_ptr<const Recording>> Hinted;
  std::set<std::string> Told;
  int64_t LastCall = 0;
};

} // namespace

void serve(const Settings &Given) {
  // Whatever a library prints must not get into the protocol.
  raw_fd_ostream Out(dup(STDOUT_FILENO), /*shouldClose=*/true);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Server(Given, Out).run();
}

} // namespace tma::editor
