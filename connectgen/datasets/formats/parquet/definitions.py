"""The structs and enums of Parquet's `parquet.thrift`, as far as they are used here.

The names and numbers are the specification's. An enum is stored as an i32, and a string as binary.
"""

# Each field is `number: type name`. A struct that is named but not declared has no fields.
STRUCTS = """
FileMetaData {
    1: i32 version
    2: list<SchemaElement> schema
    3: i64 num_rows
    4: list<RowGroup> row_groups
    5: list<KeyValue> key_value_metadata
    6: binary created_by
    7: list<ColumnOrder> column_orders
}
KeyValue {
    1: binary key
    2: binary value
}
ColumnOrder {
    1: TypeDefinedOrder TYPE_ORDER
}
SchemaElement {
    1: i32 type
    3: i32 repetition_type
    4: binary name
    5: i32 num_children
    6: i32 converted_type
    10: LogicalType logicalType
}
LogicalType {
    1: StringType STRING
    3: ListType LIST
    10: IntType INTEGER
}
IntType {
    1: i8 bitWidth
    2: bool isSigned
}
RowGroup {
    1: list<ColumnChunk> columns
    2: i64 total_byte_size
    3: i64 num_rows
    5: i64 file_offset
    7: i16 ordinal
}
ColumnChunk {
    2: i64 file_offset
    3: ColumnMetaData meta_data
}
ColumnMetaData {
    1: i32 type
    2: list<i32> encodings
    3: list<binary> path_in_schema
    4: i32 codec
    5: i64 num_values
    6: i64 total_uncompressed_size
    7: i64 total_compressed_size
    9: i64 data_page_offset
    11: i64 dictionary_page_offset
    12: Statistics statistics
    16: SizeStatistics size_statistics
}
SizeStatistics {
    2: list<i64> repetition_level_histogram
    3: list<i64> definition_level_histogram
}
Statistics {
    3: i64 null_count
    5: binary max_value
    6: binary min_value
}
PageHeader {
    1: i32 type
    2: i32 uncompressed_page_size
    3: i32 compressed_page_size
    4: i32 crc
    5: DataPageHeader data_page_header
    7: DictionaryPageHeader dictionary_page_header
}
DataPageHeader {
    1: i32 num_values
    2: i32 encoding
    3: i32 definition_level_encoding
    4: i32 repetition_level_encoding
}
DictionaryPageHeader {
    1: i32 num_values
    2: i32 encoding
}
"""

# Encoding
PLAIN = 0
RLE = 3
DELTA_BINARY_PACKED = 5
RLE_DICTIONARY = 8

# PageType
DATA_PAGE = 0
DICTIONARY_PAGE = 2

# CompressionCodec
UNCOMPRESSED = 0
ZSTD = 6
CODECS = range(8)  # all of them

# FieldRepetitionType
OPTIONAL = 1
REPEATED = 2


class Type:
    """The physical types, in which values are stored."""

    BOOLEAN = 0
    INT32 = 1
    INT64 = 2
    FLOAT = 4
    BYTE_ARRAY = 6


class ConvertedType:
    """What stored values mean, for older readers. Newer ones look at the LogicalType."""

    UTF8 = 0
    LIST = 3
    UINT_8 = 11
    UINT_16 = 12
    INT_8 = 15
    INT_16 = 16
