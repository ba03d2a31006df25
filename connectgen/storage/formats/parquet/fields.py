"""The numbers of the fields that are used here, by struct and name as in `parquet.thrift`."""


class FileMetaData:
    VERSION, SCHEMA, NUM_ROWS, ROW_GROUPS, KEY_VALUES, CREATED_BY, COLUMN_ORDERS = range(1, 8)


class KeyValue:
    KEY, VALUE = 1, 2


class SchemaElement:
    TYPE, REPETITION, NAME, NUM_CHILDREN, CONVERTED_TYPE, LOGICAL_TYPE = 1, 3, 4, 5, 6, 10


class LogicalType:
    STRING, LIST, INTEGER = 1, 3, 10


class IntType:
    BIT_WIDTH, IS_SIGNED = 1, 2


class RowGroup:
    COLUMNS, TOTAL_BYTE_SIZE, NUM_ROWS, FILE_OFFSET, ORDINAL = 1, 2, 3, 5, 7


class ColumnChunk:
    FILE_OFFSET, META_DATA = 2, 3
    PAGE_INDEXES = 4, 5, 6, 7


class ColumnMetaData:
    TYPE, ENCODINGS, PATH, CODEC, NUM_VALUES, UNCOMPRESSED_SIZE, COMPRESSED_SIZE = range(1, 8)
    DATA_PAGE_OFFSET, DICTIONARY_PAGE_OFFSET, STATISTICS = 9, 11, 12


class Statistics:
    NULL_COUNT, MAX_VALUE, MIN_VALUE = 3, 5, 6


class PageHeader:
    TYPE, UNCOMPRESSED_SIZE, COMPRESSED_SIZE, CRC, DATA_PAGE, DICTIONARY_PAGE = 1, 2, 3, 4, 5, 7


class PageDetails:
    """Both DataPageHeader and DictionaryPageHeader."""

    NUM_VALUES, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING = range(1, 5)


TYPE_DEFINED_ORDER = 1  # in ColumnOrder
