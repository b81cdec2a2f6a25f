// The functions' names, apart from their code, so that checking a template loads none of it. A test keeps the two in step.

export const SPRIG_PREFIX = "sprig_";

const BUILT_IN = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery";

const DATA = `
  caLeaf caRoots connect datacenters exportedServices importedServices key keyExists keyOrDefault ls node
  nodes nomadService nomadServices nomadVar nomadVarExists nomadVarList nomadVarListSafe partitions peerings
  pkiCert safeLs safeTree secret secrets service services tree`;

const HELPERS = `
  add base64Decode base64Encode base64URLDecode base64URLEncode byKey byMeta byTag contains containsAll
  containsAny containsNone containsNotAll divide env envOrDefault executeTemplate explode explodeMap file
  hmacSHA256Hex in indent join loop maximum md5sum mergeMap mergeMapWithOverride minimum modulo multiply
  mustEnv parseBool parseFloat parseInt parseJSON parseUint parseYAML plugin regexMatch regexReplaceAll
  replaceAll scratch sha256Hex sockaddr spew_dump spew_printf spew_sdump spew_sprintf split splitToMap
  subtract timestamp toJSON toJSONPretty toLower toTitle toTOML toUnescapedJSON toUnescapedJSONPretty
  toUpper toYAML trim trimPrefix trimSpace trimSuffix writeToFile`;

const SPRIG = `
  abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc b64dec b64enc base
  bcrypt biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact concat contains date
  date_in_zone date_modify dateInZone dateModify decryptAES deepCopy deepEqual default derivePassword dict
  dig dir div divf duration durationRound empty encryptAES env expandenv ext fail first float64 floor
  fromJson genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
  genSignedCertWithKey get has hasKey hasPrefix hasSuffix hello htmlDate htmlDateInZone htpasswd indent
  initial initials int int64 isAbs join kebabcase keys kindIs kindOf last list lower max maxf merge
  mergeOverwrite min minf mod mul mulf must_date_modify mustAppend mustChunk mustCompact mustDateModify
  mustDeepCopy mustFirst mustFromJson mustHas mustInitial mustLast mustMerge mustMergeOverwrite mustPrepend
  mustPush mustRegexFind mustRegexFindAll mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral
  mustRegexSplit mustRest mustReverse mustSlice mustToDate mustToJson mustToPrettyJson mustToRawJson
  mustUniq mustWithout nindent nospace now omit osBase osClean osDir osExt osIsAbs pick pluck plural prepend
  push quote randAlpha randAlphaNum randAscii randBytes randInt randNumeric regexFind regexFindAll
  regexMatch regexQuoteMeta regexReplaceAll regexReplaceAllLiteral regexSplit repeat replace rest reverse
  round semver semverCompare seq set sha1sum sha256sum sha512sum shuffle slice snakecase sortAlpha split
  splitList splitn squote sub subf substr swapcase ternary title toDate toDecimal toJson toPrettyJson
  toRawJson toString toStrings trim trimall trimAll trimPrefix trimSuffix trunc tuple typeIs typeIsLike
  typeOf uniq unixEpoch unset until untilStep untitle upper urlJoin urlParse uuidv4 values without wrap
  wrapWith`;

const words = (list: string): string[] => list.trim().split(/\s+/);

export const BUILT_IN_NAMES: ReadonlySet<string> = new Set(words(BUILT_IN));

export const LIBRARY_NAMES: ReadonlySet<string> = new Set([
  ...words(DATA),
  ...words(HELPERS),
  ...words(SPRIG).map((name) => SPRIG_PREFIX + name),
]);
