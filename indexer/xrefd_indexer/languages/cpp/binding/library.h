// What the binder knows of the standard library, Abseil and the Protocol Buffers runtime: only enough to carry a
// workspace's own types through containers and smart pointers, and to choose among overloads. Nothing here is ever
// an answer, and a member that is not listed is taken to be the library's own.

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef unsigned long size_t;
typedef long ssize_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
size_t strlen(const char*);

namespace std {

using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::uint8_t; using ::uint16_t; using ::uint32_t;
using ::uint64_t; using ::size_t; using ::ptrdiff_t; using ::intptr_t; using ::uintptr_t; using ::strlen;
typedef decltype(nullptr) nullptr_t;

// Type traits

template <class T> struct remove_reference { typedef T type; };
template <class T> struct remove_reference<T&> { typedef T type; };
template <class T> struct remove_const { typedef T type; };
template <class T> struct remove_const<const T> { typedef T type; };
template <class T> struct remove_cv : remove_const<T> {};
template <class T> struct remove_pointer { typedef T type; };
template <class T> struct remove_pointer<T*> { typedef T type; };
template <class T> struct decay : remove_const<typename remove_reference<T>::type> {};
template <class T> struct add_const { typedef const T type; };
template <class T> struct add_pointer { typedef T* type; };
template <class T> struct type_identity { typedef T type; };
template <bool B, class T = void> struct enable_if { typedef T type; };
template <bool B, class T, class F> struct conditional { typedef T type; };
template <class T, class F> struct conditional<false, T, F> { typedef F type; };
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_cv_t = typename remove_const<T>::type;
template <class T> using remove_cvref_t = typename decay<T>::type;
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;
template <class T> using decay_t = typename decay<T>::type;
template <class T> using add_const_t = const T;
template <class T> using add_pointer_t = T*;
template <class T> using type_identity_t = T;
template <bool B, class T = void> using enable_if_t = T;
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;
template <class... T> using void_t = void;
template <class T> struct numeric_limits { static T min(); static T max(); static T lowest(); static T epsilon(); };
template <class I> struct iterator_traits {
  typedef decltype(*I()) value_type; typedef value_type& reference; typedef value_type* pointer;
};

// Utilities

template <class T> remove_reference_t<T>&& move(T&&);
template <class T> T&& forward(T&&);
template <class T> T&& declval();
template <class T> const T& as_const(T&);
template <class T> T* addressof(T&);
template <class T, class U> T exchange(T&, U&&);
template <class T> const T& min(const T&, const T&);
template <class T> const T& max(const T&, const T&);
template <class T> T abs(T);

template <class A, class B> struct pair {
  typedef A first_type; typedef B second_type;
  pair(const A&, const B&);
  A first; B second;
};
template <class A, class B> pair<A, B> make_pair(A, B);
template <class... T> class tuple {};
template <class... T> tuple<T...> make_tuple(T...);
template <class... T> class variant { template <class U> variant(U&&); };
template <int N, class... T> struct AnyNth;
template <class A, class... T> struct AnyNth<0, A, T...> { typedef A type; };
template <class A, class B, class... T> struct AnyNth<1, A, B, T...> { typedef B type; };
template <class A, class B, class C, class... T> struct AnyNth<2, A, B, C, T...> { typedef C type; };
template <class A, class B, class C, class D, class... T> struct AnyNth<3, A, B, C, D, T...> { typedef D type; };
template <class W, class... T> struct AnyNth { typedef W type; };
template <int N, class... T> typename AnyNth<N, T...>::type& get(tuple<T...>&&);
template <int N, class... T> typename AnyNth<N, T...>::type& get(const tuple<T...>&);
template <int N, class... T> typename AnyNth<N, T...>::type& get(const variant<T...>&);
template <int N, class A, class B> typename AnyNth<N, A, B>::type& get(const pair<A, B>&);
template <class W, class V> W* get_if(V*);
template <class W, class A> W any_cast(A&&);

struct nullopt_t {};
extern nullopt_t nullopt;
template <class T> class optional {
  typedef T value_type;
  optional(const T&); optional(nullopt_t);
  T* operator->(); const T* operator->() const; T& operator*(); const T& operator*() const;
  T& value(); const T& value() const; T value_or(T) const; template <class... A> T& emplace(A&&...); bool has_value() const;
};
template <class T> optional<T> make_optional(T);
template <class T, class E> class expected : public optional<T> { expected(const T&); E& error(); };
template <class T> class reference_wrapper { reference_wrapper(T&); T& get() const; operator T&() const; };
template <class T> reference_wrapper<T> ref(T&);
template <class T> reference_wrapper<const T> cref(const T&);
template <class T> struct atomic {
  template <class... A> T load(A...) const; template <class... A> T exchange(A...); template <class... A> T fetch_add(A...);
  operator T() const;
};
template <class T> class future { T get(); };
template <class T> class shared_future { const T& get() const; };
template <class T> class promise { future<T> get_future(); };
template <class T> class complex { T real() const; T imag() const; };
template <class S> class function;
template <class R, class... A> class function<R(A...)> {
  template <class F> function(F); function(nullptr_t); R operator()(A...) const;
};

// Smart pointers

template <class T> struct AnyPointer {
  typedef T element_type;
  T* get() const; T* operator->() const; T& operator*() const; T* release();
};
template <class T> struct AnyPointer<T[]> { T* get() const; T& operator[](size_t) const; T* release(); };
template <class T, class D = void> class unique_ptr : public AnyPointer<T> {
  unique_ptr(nullptr_t); template <class U> unique_ptr(unique_ptr<U>&&);
};
template <class T> class shared_ptr : public AnyPointer<T> {
  shared_ptr(nullptr_t); template <class U> shared_ptr(const shared_ptr<U>&); template <class U> shared_ptr(unique_ptr<U>&&);
};
template <class T> class auto_ptr : public AnyPointer<T> {};
template <class T> class weak_ptr { weak_ptr(const shared_ptr<T>&); shared_ptr<T> lock() const; };
template <class T> class enable_shared_from_this { shared_ptr<T> shared_from_this(); weak_ptr<T> weak_from_this(); };
template <class T, class... A> unique_ptr<T> make_unique(A&&...);
template <class T, class... A> shared_ptr<T> make_shared(A&&...);
template <class T, class... A> shared_ptr<T> allocate_shared(A&&...);
template <class T, class U> shared_ptr<T> static_pointer_cast(U);
template <class T, class U> shared_ptr<T> dynamic_pointer_cast(U);
template <class T, class U> shared_ptr<T> const_pointer_cast(U);

// Containers

template <class T> struct AnyIterator {
  typedef T value_type;
  T& operator*() const; T* operator->() const; T& operator[](long) const; AnyIterator base() const;
  AnyIterator operator+(long) const; AnyIterator operator-(long) const; long operator-(AnyIterator) const;
};
template <class I> using reverse_iterator = I;
template <class T> struct AnyRange {
  typedef T value_type; typedef T& reference; typedef const T& const_reference; typedef T* pointer; typedef size_t size_type;
  typedef AnyIterator<T> iterator; typedef AnyIterator<const T> const_iterator;
  typedef iterator reverse_iterator; typedef const_iterator const_reverse_iterator;
  iterator begin(); iterator end(); iterator rbegin(); iterator rend();
  const_iterator begin() const; const_iterator end() const; const_iterator rbegin() const; const_iterator rend() const;
  const_iterator cbegin() const; const_iterator cend() const; const_iterator crbegin() const; const_iterator crend() const;
  template <class... A> iterator erase(A...); size_t size() const; bool empty() const;
};
template <class T> class initializer_list : public AnyRange<const T> {};
template <class T> struct AnySequence : AnyRange<T> {
  T& operator[](size_t); T& at(size_t); T& front(); T& back(); T* data();
  const T& operator[](size_t) const; const T& at(size_t) const; const T& front() const; const T& back() const;
  const T* data() const; const T& top() const; size_t capacity() const; void push_back(const T&); void push(const T&);
  template <class... A> T& emplace_back(A&&...); template <class... A> T& emplace_front(A&&...);
  template <class... A> AnyIterator<T> insert(A&&...); template <class... A> AnyIterator<T> emplace(A&&...);
};
template <class T, class A = void> class vector : public AnySequence<T> { vector(initializer_list<T>); };
template <class T, class A = void> class deque : public AnySequence<T> { deque(initializer_list<T>); };
template <class T, class A = void> class list : public AnySequence<T> { list(initializer_list<T>); };
template <class T, class A = void> class forward_list : public AnySequence<T> {};
template <class T, int N> class array : public AnySequence<T> { array(initializer_list<T>); };
template <class T, class C = void> class queue : public AnySequence<T> {};
template <class T, class C = void> class stack : public AnySequence<T> { T& top(); };
template <class T, class C = void, class L = void> class priority_queue : public AnySequence<T> {};
template <class T, int N = 0> class span {
  typedef T value_type; typedef AnyIterator<T> iterator; typedef iterator const_iterator;
  span(const AnySequence<remove_const_t<T>>&); span(initializer_list<remove_const_t<T>>); span(span<remove_const_t<T>>);
  span(T*, size_t);
  iterator begin() const; iterator end() const; iterator rbegin() const; iterator rend() const;
  T& operator[](size_t) const; T& at(size_t) const; T& front() const; T& back() const; T* data() const;
  size_t size() const; bool empty() const;
  template <class... A> span subspan(A...) const; span first(size_t) const; span last(size_t) const;
};

template <class T> struct AnyKeyed : AnyRange<T> {
  template <class Q> AnyIterator<T> find(Q); template <class Q> AnyIterator<const T> find(Q) const;
  template <class Q> AnyIterator<T> lower_bound(Q) const; template <class Q> AnyIterator<T> upper_bound(Q) const;
  template <class Q> pair<AnyIterator<T>, AnyIterator<T>> equal_range(Q) const;
  template <class... A> pair<AnyIterator<T>, bool> insert(A&&...);
  template <class... A> pair<AnyIterator<T>, bool> emplace(A&&...);
  template <class... A> pair<AnyIterator<T>, bool> try_emplace(A&&...);
  template <class... A> pair<AnyIterator<T>, bool> insert_or_assign(A&&...);
  template <class... A> AnyIterator<T> emplace_hint(A&&...);
  template <class Q> size_t count(Q) const; template <class Q> bool contains(Q) const;
};
template <class K, class V> struct AnyNode { K& key() const; V& mapped() const; };
template <class K, class V> struct AnyMap : AnyKeyed<pair<const K, V>> {
  typedef K key_type; typedef V mapped_type;
  V& operator[](const K&); V& at(const K&); const V& at(const K&) const; template <class Q> AnyNode<K, V> extract(Q);
};
template <class K, class V> struct AnyMultimap : AnyKeyed<pair<const K, V>> {
  template <class... A> AnyIterator<pair<const K, V>> insert(A&&...);
  template <class... A> AnyIterator<pair<const K, V>> emplace(A&&...);
};
template <class K, class V, class... R> class map : public AnyMap<K, V> { map(initializer_list<pair<K, V>>); };
template <class K, class V, class... R> class unordered_map : public AnyMap<K, V> { unordered_map(initializer_list<pair<K, V>>); };
template <class K, class V, class... R> class multimap : public AnyMultimap<K, V> {};
template <class K, class V, class... R> class unordered_multimap : public AnyMultimap<K, V> {};
template <class K, class... R> class set : public AnyKeyed<const K> { typedef K key_type; set(initializer_list<K>); };
template <class K, class... R> class unordered_set : public AnyKeyed<const K> { unordered_set(initializer_list<K>); };
template <class K, class... R> class multiset : public AnyKeyed<const K> {};
template <class K, class... R> class unordered_multiset : public AnyKeyed<const K> {};

template <class C> auto begin(C& c) -> decltype(c.begin());
template <class C> auto end(C& c) -> decltype(c.begin());
template <class I, class... A> I next(I, A...);
template <class I, class... A> I prev(I, A...);
template <class I, class... A> I find(I, A...);
template <class I, class... A> I find_if(I, A...);
template <class I, class... A> I find_if_not(I, A...);
template <class I, class... A> I lower_bound(I, A...);
template <class I, class... A> I upper_bound(I, A...);
template <class I, class... A> I min_element(I, A...);
template <class I, class... A> I max_element(I, A...);
template <class I, class... A> I remove_if(I, A...);
template <class I, class... A> I partition(I, A...);
template <class I, class... A> pair<I, I> equal_range(I, A...);
template <class I> long distance(I, I);

// Text

class string;
class string_view : public AnySequence<const char> {
  string_view(const char*); string_view(const string&); string_view(const char*, size_t);
  template <class... A> string_view substr(A...) const; size_t length() const; template <class... A> size_t find(A...) const;
};
class string : public AnySequence<char> {
  string(const char*); string(const char*, size_t);
  const char* c_str() const; size_t length() const; template <class... A> size_t find(A...) const;
  template <class... A> string substr(A...) const; template <class... A> string& append(A...);
};
template <class T> string to_string(T);
class ostream {};
class istream {};
class ostringstream : public ostream { string str() const; };
class stringstream : public ostream, public istream { string str() const; };
class ofstream : public ostream {};
class istringstream : public istream {};
class ifstream : public istream {};
extern ostream cout, cerr;

}  // namespace std

namespace absl {

using std::optional; using std::nullopt; using std::make_optional; using std::variant; using std::get; using std::get_if;
using std::make_unique; using std::string_view; using std::enable_if_t; using std::conditional_t; using std::decay_t;
template <class T> using Span = std::span<T>;
template <class T> using Nonnull = T;
template <class T> using Nullable = T;
template <class S> using FunctionRef = std::function<S>;
template <class S> using AnyInvocable = std::function<S>;
template <class C> auto MakeSpan(C&& c) -> Span<std::remove_reference_t<decltype(*c.data())>>;
template <class T> Span<T> MakeSpan(T*, size_t);
template <class C> auto MakeConstSpan(C&& c) -> Span<const std::decay_t<decltype(*c.data())>>;
template <class T> Span<const T> MakeConstSpan(T*, size_t);
template <class T> std::unique_ptr<T> WrapUnique(T*);
template <class T, class U> T implicit_cast(U);
template <class T, class U> T bit_cast(U);
template <class T> class NoDestructor : public std::AnyPointer<T> {};

class Status { bool ok() const; string_view message() const; std::string ToString() const; };
Status OkStatus();
template <class T> class StatusOr : public std::optional<T> {
  StatusOr(const T&); StatusOr(const Status&); Status status() const; bool ok() const;
  T& ValueOrDie(); const T& ValueOrDie() const;
};

template <class T, int N, class A = void> class InlinedVector : public std::AnySequence<T> { InlinedVector(std::initializer_list<T>); };
template <class T, int N = 0> class FixedArray : public std::AnySequence<T> {};
template <class K, class V, class... R> class flat_hash_map : public std::AnyMap<K, V> { flat_hash_map(std::initializer_list<std::pair<K, V>>); };
template <class K, class V, class... R> class node_hash_map : public std::AnyMap<K, V> {};
template <class K, class V, class... R> class btree_map : public std::AnyMap<K, V> {};
template <class K, class V, class... R> class btree_multimap : public std::AnyMultimap<K, V> {};
template <class K, class... R> class flat_hash_set : public std::AnyKeyed<const K> { flat_hash_set(std::initializer_list<K>); };
template <class K, class... R> class node_hash_set : public std::AnyKeyed<const K> {};
template <class K, class... R> class btree_set : public std::AnyKeyed<const K> {};

template <class C, class... A> auto c_find(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_find_if(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_find_if_not(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_lower_bound(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_upper_bound(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_min_element(C& c, A...) -> decltype(c.begin());
template <class C, class... A> auto c_max_element(C& c, A...) -> decltype(c.begin());
template <class... A> std::string StrCat(A...);
template <class... A> std::string StrFormat(A...);
template <class... A> std::string StrJoin(A...);
template <class... A> std::string Substitute(A...);

}  // namespace absl

namespace google { namespace protobuf {

class MessageLite {};
class Message : public MessageLite { std::string DebugString() const; std::string ShortDebugString() const; };
template <class T> class RepeatedField : public std::AnySequence<T> { const T& Get(int) const; T* Mutable(int); T* Add(); int size() const; };
template <class T> class RepeatedPtrField : public RepeatedField<T> { T* ReleaseLast(); };
template <class K, class V> class Map : public std::AnyMap<K, V> {};

} }  // namespace google::protobuf
