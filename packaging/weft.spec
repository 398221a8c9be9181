# Packs the installation that package.sh has staged. Its files stay as they are, so that every package holds the
# same library.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.zstdio
%global _prefix /usr
%global _libdir /usr/lib64
%global _sysconfdir /etc
%global _mandir /usr/share/man
%global _docdir /usr/share/doc

Name: weft
Version: %{weft_version}
Release: 1
Summary: OpenCL driver for CPUs and GPUs
License: MIT AND Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-3-Clause AND Zlib AND GPL-3.0-or-later WITH GCC-exception-3.1
Group: System/Libraries
Packager: The Weft project
Recommends: libOpenCL.so.1()(64bit)

%description
%include %{_sourcedir}/description.txt

%prep

%build

%install
install -D -t %{buildroot}%{_libdir}/weft %{weft_stage}/lib/*.so %{weft_stage}/bin/weft
install -D -m 644 -t %{buildroot}/usr/include/CL %{weft_stage}/include/CL/cl_weft.h
mkdir -p %{buildroot}/usr/bin %{buildroot}%{_sysconfdir}/OpenCL/vendors
ln -s ../lib64/weft/weft %{buildroot}/usr/bin/weft
cp -r %{weft_stage}/share %{buildroot}/usr
gzip -9n %{buildroot}%{_mandir}/man1/weft.1
echo %{_libdir}/weft/libweft.so >%{buildroot}%{_sysconfdir}/OpenCL/vendors/weft.icd

%files
/usr/bin/weft
/usr/include/CL/cl_weft.h
%{_libdir}/weft
%dir %{_sysconfdir}/OpenCL
%dir %{_sysconfdir}/OpenCL/vendors
%config(noreplace) %{_sysconfdir}/OpenCL/vendors/weft.icd
%{_mandir}/man1/weft.1.gz
%dir %{_docdir}/weft
%doc %{_docdir}/weft/*.md
%doc %{_docdir}/weft/docs
%license %{_docdir}/weft/LICENSE
%license %{_docdir}/weft/third-party

%changelog
* %(LC_ALL=C date '+%%a %%b %%d %%Y') The Weft project - %{version}-%{release}
- CHANGELOG.md lists the changes.
