"""The scripts that are written without spaces, as ranges for the patterns of re and polars."""

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
# Thai and Lao, Burmese, Khmer.
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
UNSPACED = f"[{HAN}{KANA}{SOUTHEAST_ASIAN}]"
