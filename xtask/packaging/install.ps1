# Puts wasm-hook into ~\.local\bin, or $env:WASM_HOOK_INSTALL_DIR, once its digest has been checked.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $url = if ($env:WASM_HOOK_RELEASE_URL) { $env:WASM_HOOK_RELEASE_URL } else { '@URL@' }
    $folder = if ($env:WASM_HOOK_INSTALL_DIR) { $env:WASM_HOOK_INSTALL_DIR } else { Join-Path $HOME '.local/bin' }
    $processor = if ([Environment]::Is64BitOperatingSystem) { 'x86_64' } else { 'i686' }
    $line = '@DIGESTS@' -split '\r?\n' -match " wasm-hook-$processor-pc-windows-" | Select-Object -First 1
    if (-not $line) { throw "There is no build for Windows on $processor." }
    $digest, $name = $line -split '  '

    $null = New-Item -ItemType Directory -Force -Path $folder
    $program = Join-Path $folder 'wasm-hook.exe'
    $bytes = (Invoke-WebRequest -UseBasicParsing -Uri "$url/$name").RawContentStream.ToArray()
    $actual = Get-FileHash -Algorithm SHA256 -InputStream ([IO.MemoryStream]::new($bytes))
    if ($actual.Hash -ne $digest) { throw 'The download is not the one that was released.' }
    [IO.File]::WriteAllBytes("$program.new", $bytes)
    # A program that is running can be renamed, but not replaced.
    if (Test-Path -LiteralPath $program) { Move-Item -Force -LiteralPath $program "$program.old" }
    Move-Item -LiteralPath "$program.new" $program
    "Now run: & '$program' install"
}
