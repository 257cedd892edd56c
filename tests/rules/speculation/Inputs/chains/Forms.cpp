// Chains over the things of C++.
#include <cctype>
#include <cstdio>
#include <string>
#include <string_view>

enum class Op { Add, Load, Jump, Call, Halt };

struct Instruction {
  Op Code;
  bool is(Op Wanted) const { return Code == Wanted; }
  bool transfers() const {
    switch (Code) {
    case Op::Jump:
    case Op::Call:
      return true;
    default:
      return false;
    }
  }
};

// FIXED-LABEL: int methods(
// FIXED-NEXT: if (I->Code == Op::Add) {{..}}likely]] { return 4; }
template <typename T> int methods(const T *I) {
  if (I->is(Op::Halt)) { return 1; } // holds 1%
  else if (I->transfers()) { return 2; } // holds 1%
  else if (I->is(Op::Load)) { return 3; } // holds 1%
  else if (I->Code == Op::Add) [[likely]] { return 4; } // holds 95%
  // CHECK: [[@LINE-4]]: proven:
  return 0;
}

// FIXED-LABEL: int strings(
// FIXED-NEXT: if ("get" == std::string_view(S)) return 3;
int strings(const std::string &S) {
  if (S.empty()) return 1; // holds 1%
  if (S.compare("put") == 0) return 2; // holds 1%
  if ("get" == S) return 3; // holds 90%
  // CHECK: [[@LINE-3]]: proven:
  return 0;
}

// FIXED-LABEL: int keywords(
// FIXED-NEXT: const std::string_view S_view = S;
// FIXED-NEXT: if (S_view == "get") return 3;
int keywords(const std::string &S) {
  if (S == "put") return 1; // holds 1%
  if (S == "stop") return 2; // holds 1%
  if (S == "get") return 3; // holds 90%
  // CHECK: [[@LINE-3]]: proven:
  return 0;
}

struct Token { std::string Word; };

// The string may not be there, so no view of it is made ahead of the tests.
// FIXED-LABEL: int optionalKeywords(
// FIXED-NEXT: if (P && std::string_view(P->Word) == "get") return 3;
int optionalKeywords(const Token *P) {
  if (P && P->Word == "put") return 1; // holds 99% 1%
  if (P && P->Word == "stop") return 2; // holds 99% 1%
  if (P && P->Word == "get") return 3; // holds 99% 90%
  // CHECK: [[@LINE-3]]: proven:
  return 0;
}

constexpr std::string_view Stop = "stop";

// FIXED-LABEL: int views(
// FIXED: if (V.starts_with("ge")) return 3;
// FIXED-NEXT: if (V == Stop) return 1;
int views(std::string_view V) {
  using namespace std::literals;
  if (V == Stop) return 1; // holds 1%
  if (!(V != "put"sv)) return 2; // holds 1%
  if (V.starts_with("ge")) return 3; // holds 90%
  // CHECK: [[@LINE-3]]: proven:
  return 0;
}

// FIXED-LABEL: int letters(
// FIXED-NEXT: if (((C >= 'a' && C <= 'z') || std::isalpha((unsigned char)C)) && C != 'x') return 2;
// FIXED-NEXT: if (std::isspace((unsigned char)C)) return 1;
int letters(char C) {
  if (std::isspace((unsigned char)C)) return 1; // holds 1%
  if (std::isalpha((unsigned char)C) && C != 'x') return 2; // holds 95%
  // CHECK: [[@LINE-2]]: proven:
  return 0;
}

int lambdas(int X) {
  const auto Within = [](int V, int Low) { return V >= Low && V < Low + 5; };
  // CHECK: [[@LINE+1]]: proven:
  if (Within(X, 0)) return 1; // holds 1%
  if (Within(X, 5)) return 2; // holds 1%
  if (Within(X, 10)) return 3; // holds 90%
  return 0;
}

// Each lambda has its own copy of X.
int captures(int X) {
  const auto Was = [X](int V) { return X == V; };
  X += 1;
  const auto Is = [X](int V) { return X == V; };
  // CHECK: [[@LINE+1]]: advice: this test comes first, and may hold together
  if (Was(1) && Was(X - 1)) return 1; // holds 1%
  if (Was(2) && Was(X - 1)) return 2; // holds 1%
  if (Is(2)) return 3; // holds 90%
  return 0;
}

// The subscript of a string that is too short is undefined.
int sized(std::string_view V) {
  return V.size() > 2 && V != "abc" && V[2] == 'x'; // holds 99% 99% 1%
  // CHECK: [[@LINE-1]]: proven:
  // FIXED: return V.size() > 2 && V[2] == 'x' && V != "abc";
}

int main() {
  for (int I = 0; I < 20; ++I) {
    const Instruction Each{Op(I % 5)};
    printf("%d %d %d %d\n", methods(&Each), letters(char(I * 16 + 8)), lambdas(I), captures(I));
  }
  for (const char *S : {"", "put", "get", "gem", "stop", "abx"})
    printf("%d %d %d %d %d\n", strings(S), views(S), sized(S), keywords(S), optionalKeywords(nullptr));
}
