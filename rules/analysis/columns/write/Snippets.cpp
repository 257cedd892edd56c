#include "rules/analysis/columns/write/Snippets.h"

namespace tma::analysis::columns {
namespace {

using enum Part;
using Table = std::vector<Snippet>;

Table references() {
  return {
      {{Ref, ConstRef}, "", R"(template <class Columns, class Index>
         $Self(Columns &$columns, Index $i) : $BindColumns {})"},
      {{Ref, ConstRef}, "of", "$Self($Const $T &$item) : $BindItem {}"},
      {{ConstRef}, "const", "$Self(const $Ref &$item) : $BindItem {}"},
      {{Ref, ConstRef}, "copy", "$T copy() const { $ReturnFields }"},
      {{Ref}, "take", "$T take() const { $ReturnMovedFields }"},
      {{Ref, ConstRef},
       "value",
       "operator $T() const { return copy(); }",
       "copy"},
      {{Ref}, "=", "void operator=($Item) const { $AssignFields }"},
      {{Ref},
       "=ref",
       R"($Self(const $Self &) = default;
         void operator=(const $Self &$other) const { *this = $other.copy(); })",
       "=,copy"},
      {{Ref}, "swap", "void swap($Self $other) const { $SwapFields }"},
      {{Ref},
       "=ref",
       "$Friend void swap($Self $a, $Self $b) { $a.swap($b); }",
       "swap"},
      {{Ref, ConstRef}, "->", "$Self *operator->() { return this; }"},
      {{Ref, ConstRef},
       "&",
       "$OwnPtr operator&() const { return {$FieldAddresses}; }"},
  };
}

Table pointers() {
  const std::vector Both{Ptr, ConstPtr};
  return {
      {Both, "traits", R"(
         using iterator_category = std::$Category;
         using value_type = $T;
         using difference_type = std::ptrdiff_t;
         using reference = $Deref;
         using pointer = $Deref;
       )",
       "*,++,==,!="},
      {Both, "iterator", "",
       "traits,->,[],+,-,+=,-=,++,--,++ post,-- post,distance,==,!=,<,>,<=,>="},
      {{Ptr}, "const", "operator $ConstPtr() const { return {$Columns}; }"},
      {Both, "bool", "explicit operator bool() const { return # != nullptr; }"},
      {Both, "*", "$Deref operator*() const { return {*this, 0}; }"},
      {Both, "->", "$Deref operator->() const { return {*this, 0}; }"},
      {Both, "[]",
       "$Deref operator[](std::ptrdiff_t $i) const { return {*this, $i}; }"},
      {Both, "+",
       "$Self operator+(std::ptrdiff_t $n) const { return {$Advanced}; }"},
      {Both, "-",
       "$Self operator-(std::ptrdiff_t $n) const { return *this + -$n; }", "+"},
      {Both, "+=",
       "$Self &operator+=(std::ptrdiff_t $n) { return *this = *this + $n; }",
       "+"},
      {Both, "-=",
       "$Self &operator-=(std::ptrdiff_t $n) { return *this = *this + -$n; }",
       "+"},
      {Both, "++", "$Self &operator++() { return *this = *this + 1; }", "+"},
      {Both, "--", "$Self &operator--() { return *this = *this + -1; }", "+"},
      {Both, "++ post",
       "$Self operator++(int) { return (*this = *this + 1) + -1; }", "+"},
      {Both, "-- post",
       "$Self operator--(int) { return (*this = *this + -1) + 1; }", "+"},
      {Both, "distance",
       R"($Friend std::ptrdiff_t operator-($Self $a, $Self $b) {
         return $a.# - $b.#; })"},
      {Both, "==",
       "$Friend bool operator==($Self $a, $Self $b) { return $a.# == $b.#; }"},
      {Both, "!=",
       "$Friend bool operator!=($Self $a, $Self $b) { return $a.# != $b.#; }"},
      {Both, "<",
       "$Friend bool operator<($Self $a, $Self $b) { return $a.# < $b.#; }"},
      {Both, ">",
       "$Friend bool operator>($Self $a, $Self $b) { return $a.# > $b.#; }"},
      {Both, "<=",
       "$Friend bool operator<=($Self $a, $Self $b) { return $a.# <= $b.#; }"},
      {Both, ">=",
       "$Friend bool operator>=($Self $a, $Self $b) { return $a.# >= $b.#; }"},
      {{Ptr}, "allocate", R"(static $Self allocate(std::size_t $n) {
         $Self $items;
         $NewColumns
         $Construct return $items;
       })"},
      {Both, "release", R"(void release() const {
         delete[] @;
       })"},
  };
}

Table vectors() {
  return {
      {{Vector, Array}, "value_type", "using value_type = $T;"},
      {{Vector, Array}, "size_type", "using size_type = std::size_t;"},
      {{Vector, Array},
       "difference_type",
       "using difference_type = std::ptrdiff_t;"},
      {{Vector, Array}, "iterator", "using iterator = $Ptr;"},
      {{Vector, Array}, "const_iterator", "using const_iterator = $ConstPtr;"},
      {{Vector}, "new", "$Self() = default;"},
      {{Vector},
       "new n",
       "explicit $Self(std::size_t $n) { resize($n); }",
       "new,resize"},
      {{Vector},
       "new n item",
       "$Self(std::size_t $n, const $T &$item) { resize($n, $item); }",
       "new,resize item"},
      {{Vector},
       "new list",
       R"($Self(std::initializer_list<$T> $items) {
           reserve($items.size());
           for (const $T &$item : $items) push_back($item);
         })",
       "new,push_back,reserve"},
      {{Vector},
       "=",
       R"(void operator=(std::initializer_list<$T> $items) {
           clear();
           reserve($items.size());
           for (const $T &$item : $items) push_back($item);
         })",
       "clear,reserve,push_back"},
      {{Vector},
       "new range",
       R"($Self($ConstPtr $first, $ConstPtr $last) {
         @.assign($first.@, $last.@);
       })",
       "new"},
      {{Array},
       "new",
       R"($Self() {
         for (std::size_t $i = 0; $i < $N; ++$i) set($i, $T()); })",
       "set"},
      {{Vector}, "size", "std::size_t size() const { return #.size(); }"},
      {{Array}, "size", "constexpr std::size_t size() const { return $N; }"},
      {{Vector, Array},
       "empty",
       "bool empty() const { return size() == 0; }",
       "size"},
      {{Vector},
       "capacity",
       "std::size_t capacity() const { return #.capacity(); }"},
      {{Vector},
       "reserve",
       "void reserve(std::size_t $n) {\n@.reserve($n);\n}"},
      {{Vector},
       "shrink_to_fit",
       "void shrink_to_fit() {\n@.shrink_to_fit();\n}"},
      {{Vector}, "clear", "void clear() {\n@.clear();\n}"},
      {{Vector}, "pop_back", "void pop_back() {\n@.pop_back();\n}"},
      {{Vector}, "swap", "void swap($Self &$other) {\n@.swap($other.@);\n}"},
      {{Vector}, "resize", R"(void resize(std::size_t $n) {
         $RememberSize
         @.resize($n);
         $Construct })"},
      {{Vector},
       "resize item",
       R"(void resize(std::size_t $n, const $T &$item) {
           const std::size_t $old = size();
           @.resize($n);
           for (std::size_t $i = $old; $i < $n; ++$i) set($i, $item);
         })",
       "size,set"},
      {{Vector},
       "assign",
       R"(void assign(std::size_t $n, const $T &$item) { clear(); resize($n, $item); })",
       "clear,resize item"},
      {{Vector}, "push_back", "void push_back($Item) { $Append }"},
      {{Vector},
       "emplace_back",
       R"(template <class... Args> void emplace_back(Args &&...$args) {
           push_back($T(std::forward<Args>($args)...)); })",
       "push_back"},
      {{Vector},
       "emplace_back ref",
       R"(template <class... Args> $Ref emplace_back(Args &&...$args) {
           push_back($T(std::forward<Args>($args)...)); return back(); })",
       "push_back,back"},
      {{Vector}, "erase at", R"(void erase(std::ptrdiff_t $i) {
         @.erase(@.begin() + $i);
       })"},
      {{Vector},
       "erase range",
       R"($Ptr erase($ConstPtr $first, $ConstPtr $last) {
         const std::ptrdiff_t $i = $first.# - #.data(), $n = $last.# - $first.#;
         @.erase(@.begin() + $i, @.begin() + $i + $n);
         return data() + $i;
       })",
       "data,Ptr +"},
      {{Vector},
       "erase",
       "$Ptr erase($ConstPtr $where) { return erase($where, $where + 1); }",
       "erase range,ConstPtr +"},
      {{Vector},
       "insert",
       R"($Ptr insert($ConstPtr $where, $Item) {
         const std::ptrdiff_t $i = $where.# - #.data();
         @.emplace(@.begin() + $i);
         set($i, $PassItem);
         return data() + $i;
       })",
       "data,set,Ptr +"},
      {{Vector},
       "insert range",
       R"($Ptr insert($ConstPtr $where, $ConstPtr $first, $ConstPtr $last) {
           const std::ptrdiff_t $i = $where.# - #.data();
           @.insert(@.begin() + $i, $first.@, $last.@);
           return data() + $i;
         })",
       "data,Ptr +"},
      {{Array},
       "fill",
       R"(void fill(const $T &$item) {
         for (std::size_t $i = 0; $i < $N; ++$i) set($i, $item); })",
       "set"},
      {{Vector},
       "rows",
       R"(// Moves the elements out whole, for a standard algorithm, and back in.
         std::vector<$T> take_rows() {
           std::vector<$T> $items;
           $items.reserve(size());
           for (std::size_t $i = 0; $i < size(); ++$i) $items.push_back($Take($i));
           return $items;
         }
         void put_rows(std::vector<$T> &$items) {
           @.resize($items.size());
           for (std::size_t $i = 0; $i < size(); ++$i) set($i, std::move($items[$i]));
         })",
       "size,set"},
  };
}

Table views() {
  const std::vector Both{Span, ConstSpan};
  return {
      {Both, "new",
       R"($Self($OwnPtr $first = {}, std::size_t $n = 0) : $BindPointers, length_($n) {}
         $Self($OwnPtr $first, $OwnPtr $last) : $Self($first, $last.# - $first.#) {}
         template <class Columns, class = decltype($OwnPtr(std::declval<Columns &>().data()))>
         $Self(Columns &&$columns) : $Self($columns.data(), $columns.size()) {})"},
      {Both, "size", "std::size_t size() const { return length_; }"},
      {Both, "empty", "bool empty() const { return length_ == 0; }"},
      {{Span, ConstSpan, Buffer},
       "[]",
       "$Deref operator[](std::size_t $i) const { return $Deref(*this, $i); }"},
      {Both, "front", "$Deref front() const { return $Deref(*this, 0); }"},
      {Both, "back",
       "$Deref back() const { return $Deref(*this, length_ - 1); }"},
      {{Span, ConstSpan, Buffer},
       "data",
       "$OwnPtr data() const { return {$Data}; }"},
      {Both, "begin", "$OwnPtr begin() const { return data(); }", "data"},
      {Both, "end", "$OwnPtr end() const { return data() + length_; }",
       "data,OwnPtr +"},
      {Both, "first",
       "$Self first(std::size_t $n) const { return {data(), $n}; }",
       "new,data"},
      {Both, "last",
       "$Self last(std::size_t $n) const { return subspan(length_ - $n); }",
       "subspan"},
      {Both, "subspan",
       R"($Self subspan(std::size_t $i, std::size_t $n = std::dynamic_extent) const {
         return {data() + $i, $n == std::dynamic_extent ? length_ - $i : $n}; })",
       "new,data,OwnPtr +"},
      {{Buffer}, "new", R"($Self() = default;
         explicit $Self($Ptr $first) : $BindPointers {})"},
      {{Buffer},
       "reset",
       "void reset($Ptr $first = {}) { *this = $Self($first); }",
       "new"},
      {{Buffer}, "get pointer", "$Ptr get() const { return {$Data}; }"},
      {{Buffer},
       "bool",
       "explicit operator bool() const { return # != nullptr; }"},
  };
}

Table elements() {
  const std::vector Owners{Vector, Array};
  return {
      {{Vector, Array, Ptr, ConstPtr, Span, ConstSpan, Buffer},
       "get",
       "$T get($Index $i) const { $ReturnElement }"},
      {{Vector, Array, Ptr, Span, Buffer},
       "take",
       "$T take($Index $i) $Shallow { $ReturnMovedElement }"},
      {{Vector, Array, Ptr, Span, Buffer},
       "set",
       "void set($Index $i, $Item) $Shallow { $Scatter }"},
      {Owners, "[]",
       "$Ref operator[](std::size_t $i) { return $Ref(*this, $i); }"},
      {Owners, "[] const", R"($ConstRef operator[](std::size_t $i) const {
         return $ConstRef(*this, $i); })"},
      {{Vector},
       "at",
       "$Ref at(std::size_t $i) { (void)#.at($i); return $Ref(*this, $i); }"},
      {{Vector}, "at const", R"($ConstRef at(std::size_t $i) const {
         (void)#.at($i); return $ConstRef(*this, $i); })"},
      {Owners, "front", "$Ref front() { return $Ref(*this, 0); }"},
      {Owners, "front const",
       "$ConstRef front() const { return $ConstRef(*this, 0); }"},
      {Owners, "back", "$Ref back() { return $Ref(*this, size() - 1); }",
       "size"},
      {Owners, "back const",
       "$ConstRef back() const { return $ConstRef(*this, size() - 1); }",
       "size"},
      {Owners, "data", "$Ptr data() { return {$Data}; }"},
      {Owners, "data const", "$ConstPtr data() const { return {$Data}; }"},
      {Owners, "begin", "$Ptr begin() { return data(); }", "data"},
      {Owners, "end", "$Ptr end() { return data() + size(); }",
       "data,size,Ptr +"},
      {Owners, "begin const", "$ConstPtr begin() const { return data(); }",
       "data const"},
      {Owners, "end const", "$ConstPtr end() const { return data() + size(); }",
       "size,data const,ConstPtr +"},
      {{Vector},
       "rbegin",
       "std::reverse_iterator<$Ptr> rbegin() { return "
       "std::reverse_iterator<$Ptr>(end()); }",
       "end,Ptr iterator"},
      {{Vector},
       "rend",
       "std::reverse_iterator<$Ptr> rend() { return "
       "std::reverse_iterator<$Ptr>(begin()); }",
       "begin,Ptr iterator"},
      {{Vector},
       "rbegin const",
       "std::reverse_iterator<$ConstPtr> rbegin() const { return "
       "std::reverse_iterator<$ConstPtr>(end()); }",
       "end const,ConstPtr iterator"},
      {{Vector},
       "rend const",
       "std::reverse_iterator<$ConstPtr> rend() const { return "
       "std::reverse_iterator<$ConstPtr>(begin()); }",
       "begin const,ConstPtr iterator"},
      {Owners, "cbegin const", "$ConstPtr cbegin() const { return data(); }",
       "data const"},
      {Owners, "cend const",
       "$ConstPtr cend() const { return data() + size(); }",
       "size,data const,ConstPtr +"},
  };
}

Table functions() {
  const std::vector Free{Functions};
  return {
      {Free, "at", R"($Inline $Ptr $Fn_at($Ptr $items, ptrdiff_t $i) {
         $items.@ += $i;
         return $items;
       })"},
      {Free, "of", R"($Inline $Ptr $Fn_of(const $T *$item) {
         $Ptr $items;
         $PointAtItem return $items;
       })"},
      {Free, "get",
       "$Inline $T $Fn_get($Ptr $items, ptrdiff_t $i) { $ReturnElement }"},
      {Free, "set",
       "$Inline void $Fn_set($Ptr $items, ptrdiff_t $i, $T $item) { $Scatter "
       "}"},
      {Free, "zero", R"($Inline void $Fn_zero($Ptr $items, size_t $n) {
         memset($items.@, 0, $n * sizeof *$items.@);
       })"},
      {Free, "copy",
       R"($Inline void $Fn_copy($Ptr $into, $ConstPtr $from, size_t $n) {
         memmove($into.@, $from.@, $n * sizeof *$into.@);
       })"},
      {Free, "length",
       R"(/* Rounded so that the columns in one block are aligned, and start at different offsets within a page. */
       $Inline size_t $Fn_length(size_t $n) { return ($n | 31) + 17; })"},
      {Free, "bytes", R"($Inline size_t $Fn_bytes(size_t $n) {
         const size_t $bytes = $RowBytes;
         return $n > (size_t)-1 / 4 / $bytes ? (size_t)-1 / 2 : $Fn_length($n) * $bytes;
       })"},
      {Free, "place",
       R"(/* Divides a block into columns. To free it, free '#'. */
       $Inline $Ptr $Fn_place(void *$from, size_t $n) {
         $Ptr $items = $Null;
         if (!$from) return $items;
         $n = $Fn_length($n);
         $CarveColumns return $items;
       })"},
      {Free, "alloc",
       "$Inline $Ptr $Fn_alloc(size_t $n) { return $Fn_place(calloc(1, "
       "$Fn_bytes($n)), $n); }"},
      {Free, "memalign", R"($Inline int $Fn_memalign($Ptr *$into, size_t $n) {
         *$into = $Fn_alloc($n);
         return $into-># ? 0 : ENOMEM;
       })"},
      {Free, "realloc", R"($Inline $Ptr $Fn_realloc($Ptr $old, size_t $n) {
         const size_t $last = $old.# ? (size_t)((char *)$old.$Second - (char *)$old.#) / sizeof *$old.# : 0;
         $Ptr $items;
         if ($old.# && $n <= $last) return $old;
         $items = $Fn_alloc($n < $last + $last / 2 ? $last + $last / 2 : $n);
         if ($items.# && $old.#) {
           $Fn_copy($items, $old, $last);
           free($old.#);
         }
         return $items;
       })"},
      {Free, "qsort", R"(/* Sorts whole elements, in a copy. */
       $Inline void $Fn_qsort($Ptr $items, size_t $n, int (*$compare)(const void *, const void *)) {
         $T *$from = ($T *)malloc(($n + 1) * sizeof *$from);
         ptrdiff_t $i;
         if (!$from) abort();
         for ($i = 0; (size_t)$i < $n; ++$i) $from[$i] = $Fn_get($items, $i);
         qsort($from, $n, sizeof *$from, $compare);
         for ($i = 0; (size_t)$i < $n; ++$i) $Fn_set($items, $i, $from[$i]);
         free($from);
       })"},
  };
}

} // namespace

llvm::ArrayRef<Snippet> snippets() {
  static const Table All = [] {
    Table Joined;
    for (const Table &Each : {references(), pointers(), vectors(), views(),
                              elements(), functions()})
      llvm::append_range(Joined, Each);
    return Joined;
  }();
  return All;
}

} // namespace tma::analysis::columns
