interface MapLike<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The key's value, which is made and stored the first time. */
export function getOrMake<Key, Value>(map: MapLike<Key, Value>, key: Key, make: (key: Key) => NoInfer<Value>): Value {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known!;
  const value = make(key);
  map.set(key, value);
  return value;
}

/** The same function, which runs once for each key. */
export function memoized<Key, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => getOrMake(known, key, work);
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  getOrMake(groups, key, () => []).push(item);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}
