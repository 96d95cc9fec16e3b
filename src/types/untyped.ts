import { foldName } from '../catalog/names.ts';
import { type Field, listOf, mapOf, type SqlType, structOf } from './sql-type.ts';

/** Whether the type, or a part of it, was inferred from nothing but NULLs. */
export function isUntyped(type: SqlType): boolean {
  if (type.id === 'LIST') return isUntyped(type.element);
  if (type.id === 'MAP') return isUntyped(type.key) || isUntyped(type.value);
  return type.id === 'STRUCT' ? type.fields.some((field) => isUntyped(field.type)) : type.id === 'NULL';
}

function typed(type: SqlType, model: SqlType): SqlType {
  if (type.id === 'LIST' && model.id === 'LIST') return listOf(typed(type.element, model.element));
  if (type.id === 'MAP' && model.id === 'MAP') return mapOf(typed(type.key, model.key), typed(type.value, model.value));
  if (type.id === 'STRUCT' && model.id === 'STRUCT') return structOf(typedFields(type.fields, model.fields));
  return type.id === 'NULL' ? model : type;
}

/** The fields, in which whatever is untyped takes the type of its namesake among the models. */
export function typedFields(fields: readonly Field[], models: readonly Field[]): Field[] {
  const types = new Map(models.map(({ name, type }) => [foldName(name), type]));
  return fields.map(({ name, type }) => ({ name, type: typed(type, types.get(foldName(name)) ?? type) }));
}
