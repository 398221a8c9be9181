"""Tests that `weft check` and `weft explain` find source lines in SPIR-V."""

import unittest

from case import Case

# Work-item n of kernel "k" calls a function that stores to a[n + 1]. The call is on line 7 of main.cl,
# and the store on line 2 of put.h.
LINES_MODULE = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "{set}"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "k" %ids
%main_name = OpString "main.cl"
%name = OpString "put.h"
%head = OpString "// first\n  p["
%tail = OpString "1] = 7;\n"
%checksum = OpString "//__CSK_MD5:0123"
{strings}
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%long3 = OpTypeVector %long 3
%input = OpTypePointer Input %long3
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer
%ids = OpVariable %input Input
%one = OpConstant %int 1
%two = OpConstant %int 2
%three = OpConstant %int 3
%seven = OpConstant %int 7
{sources}
%put = OpFunction %void None %signature
%p = OpFunctionParameter %pointer
%put_start = OpLabel
%next = OpInBoundsPtrAccessChain %pointer %p %one
{store_line}
OpStore %next %seven
OpReturn
OpFunctionEnd
%main = OpFunction %void None %signature
%a = OpFunctionParameter %pointer
%main_start = OpLabel
OpLine %main_name 7 5
%all = OpLoad %long3 %ids
%id = OpCompositeExtract %long %all 0
%own = OpInBoundsPtrAccessChain %pointer %a %id
%called = OpFunctionCall %void %put %own
OpReturn
OpFunctionEnd
"""


class SpirvLines(Case):
    def module(self, store_line, strings="", sources="", instruction_set="NonSemantic.Shader.DebugInfo.100"):
        return self.assemble(
            LINES_MODULE.format(set=instruction_set, strings=strings, sources=sources, store_line=store_line)
        )

    def place_of_fault(self, client, **options):
        (finding,) = self.report("check", *client, status=1, **options)["findings"]
        return finding.get("file"), finding.get("line") or None, (finding.get("source") or "").strip()

    def test_op_line_and_op_source(self):
        text = 'OpSource OpenCL_C 200000 %name "// first\n  p["\nOpSourceContinued "1] = 7;"'
        client = self.module("OpLine %name 2 3", text)
        for settings in {}, {"WEFT_DEBUG": "1"}:
            self.assertEqual(self.place_of_fault(client, settings=settings), ("put.h", 2, "p[1] = 7;"))

    def test_opencl_set_has_text_or_a_checksum(self):
        for text, quoted in ("%head", "p["), ("%checksum", ""):
            source = f"%source = OpExtInst %void %debug DebugSource %name {text}"
            client = self.module("OpLine %name 2 3", "", source, "OpenCL.DebugInfo.100")
            self.assertEqual(self.place_of_fault(client), ("put.h", 2, quoted))

    def test_non_semantic_sets(self):
        # The assembler knows version 200 only by its numbers. DPC++ gives DebugLine the name of the file.
        for version, source, more, line in (
            (100, "DebugSource %name %head", "DebugSourceContinued", "DebugLine %source"),
            (200, "35 %name %one %checksum %head", "102", "103 %name"),
        ):
            client = self.module(
                f"%line = OpExtInst %void %debug {line} %two %two %three %seven",
                sources=f"%source = OpExtInst %void %debug {source}\n"
                f"%more = OpExtInst %void %debug {more} %tail",
                instruction_set=f"NonSemantic.Shader.DebugInfo.{version}",
            )
            self.assertEqual(self.place_of_fault(client), ("put.h", 2, "p[1] = 7;"))

    def test_ended_or_malformed_lines_are_skipped(self):
        for line in (
            "OpLine %name 2 3\nOpNoLine",
            "OpLine %one 2 3",
            "%line = OpExtInst %void %debug 103 %name",
        ):
            client = self.module(line, instruction_set="NonSemantic.Shader.DebugInfo.200")
            self.assertEqual(self.place_of_fault(client), (None, None, ""))

    def test_explain_shows_the_named_file_or_totals(self):
        def inside(text):
            return text.replace("%p %one", "%p %zero").replace(
                "%one = ", "%zero = OpConstant %int 0\n%one = "
            )

        self.write("put.h", "// first\n  p[0] = 7;\n")
        text = inside(LINES_MODULE).format(
            set="OpenCL.std", strings="", sources="", store_line="OpLine %name 2 3"
        )
        output = self.weft("explain", *self.assemble(text)).stdout
        self.assertIn("    2 |   p[0] = 7;\n      |   ^ contiguous store\n", output)
        bare = "\n".join(line for line in text.split("\n") if not line.startswith("OpLine"))
        self.assertIn(
            "No source lines; its instructions: 1 contiguous\n",
            self.weft("explain", *self.assemble(bare)).stdout,
        )


unittest.main()
