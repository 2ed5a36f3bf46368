/** The value under `key`, which `create` supplies the first time. */
export function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
